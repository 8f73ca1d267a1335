"""Chains that begin with a model: structured output, and fallbacks."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.language_models.chat_models import _ChatModelBinding
from langchain_core.runnables import (
    RunnableConfig,
    RunnableParallel,
    RunnableSequence,
    RunnableWithFallbacks,
)

from ._inner import AnyRunnable, leaves


def replace_head(chain: AnyRunnable, replace: Callable[[AnyRunnable], AnyRunnable]) -> AnyRunnable:
    """`chain` with the step that takes its input replaced."""
    if isinstance(chain, RunnableSequence):
        return RunnableSequence(replace_head(chain.first, replace), *chain.steps[1:])
    if isinstance(chain, RunnableParallel) and list(chain.steps__) == ["raw"]:
        return RunnableParallel(raw=replace_head(chain.steps__["raw"], replace))
    return replace(chain)


def head_of(chain: AnyRunnable) -> AnyRunnable:
    heads = []

    def note(head: AnyRunnable) -> AnyRunnable:
        heads.append(head)
        return head

    replace_head(chain, note)
    return heads[0]


def guarded_fallbacks(
    fallbacks: Sequence[AnyRunnable], guard: Callable[[AnyRunnable], AnyRunnable]
) -> list[AnyRunnable]:
    """The fallbacks, each model among them guarded: an attacker can cause errors too."""

    def guard_model(head: AnyRunnable) -> AnyRunnable:
        try:
            first = leaves(head, RunnableConfig())[0].model
        except TypeError:
            return head
        return head if hasattr(first, "smoother") else guard(head)

    return [replace_head(fallback, guard_model) for fallback in fallbacks]


class GuardsFallbacks:
    """For runnables that the wrapper returns, so that `with_fallbacks` on them stays guarded."""

    def with_fallbacks(
        self: Any, fallbacks: Sequence[AnyRunnable], **kwargs: Any
    ) -> RunnableWithFallbacks[Any, Any]:
        wrapper: Any = leaves(head_of(self), RunnableConfig())[0].model
        guarded = guarded_fallbacks(fallbacks, wrapper._around)
        return RunnableWithFallbacks(runnable=self, fallbacks=guarded, **kwargs)


class GuardedBinding(GuardsFallbacks, _ChatModelBinding):
    pass


class GuardedSequence(GuardsFallbacks, RunnableSequence[Any, Any]):
    pass
