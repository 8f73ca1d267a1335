"""The guard as agent middleware."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import fields, replace
from typing import Any, Unpack, cast
from weakref import WeakKeyDictionary

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    hook_config,
)
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

from smoothllm import BlockedError, Options, Smoother

from . import _replies
from ._inner import unbind
from ._model import SmoothLLMRunnable
from ._prompts import ROLES, Sources


class SmoothLLMMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Guards every model call of an agent, and ends the turn on a block.

    Takes the options of `Smoother`, and `untrusted_roles` as `SmoothLLMRunnable` does.
    """

    def __init__(
        self, *, untrusted_roles: Sequence[str] = ROLES, **options: Unpack[Options]
    ) -> None:
        super().__init__()
        self.smoother = Smoother(**options)
        self._sources = Sources.checked(untrusted_roles, None, None)
        self._merged = WeakKeyDictionary[Smoother, Smoother]()

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any] | AIMessage:
        try:
            return handler(self._guarded(request))
        except BlockedError as error:
            return self._as_message(error)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any] | AIMessage:
        try:
            return await handler(self._guarded(request))
        except BlockedError as error:
            return self._as_message(error)

    @hook_config(can_jump_to=["end"])
    def after_model(self, state: AgentState[Any], runtime: Any) -> dict[str, Any] | None:
        verdict = state["messages"][-1].response_metadata.get("smoothllm", {})
        return {"jump_to": "end"} if verdict.get("blocked") else None

    def _guard(self, model: BaseChatModel) -> BaseChatModel:
        """A model that is already wrapped is guarded once, with the options of both."""
        bound, keywords = unbind(model)
        if not isinstance(bound, SmoothLLMRunnable):
            update = {"smoother": self.smoother, "sources": self._sources}
            return SmoothLLMRunnable(model).model_copy(update=update)
        if bound.smoother is self.smoother or bound.smoother in self._merged.values():
            return model
        if (smoother := self._merged.get(bound.smoother)) is None:
            smoother = self._merged.setdefault(bound.smoother, self._merge(bound.smoother))
        sources = replace(bound.sources, roles={*bound.sources.roles, *self._sources.roles})
        guarded = bound.model_copy(update={"smoother": smoother, "sources": sources})
        return cast(BaseChatModel, guarded.bind(**keywords)) if keywords else guarded

    def _merge(self, inner: Smoother) -> Smoother:
        """The middleware's options win, and both `on_verdict`s are called."""
        options: Options = {**self.smoother.options}
        first, second = inner.settings.on_verdict, self.smoother.settings.on_verdict
        if first and second and first != second:
            options["on_verdict"] = lambda verdict: _both(first(verdict), second(verdict))
        return inner.with_options(**options)

    def _guarded(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        values = {field.name: getattr(request, field.name) for field in fields(request)}
        return _GuardedRequest(**values).guarded_by(self._guard)

    def _as_message(self, error: BlockedError) -> AIMessage:
        if self.smoother.settings.on_block == "raise":
            raise error
        message = _replies.assemble([_replies.refusal(error.verdict.reply)])
        message.response_metadata["smoothllm"] = error.verdict.to_metadata()
        return message


def _both(*results: object) -> Awaitable[None] | None:
    async def in_turn() -> None:
        for result in filter(inspect.isawaitable, results):
            await result

    return in_turn() if any(map(inspect.isawaitable, results)) else None


class _GuardedRequest(ModelRequest[Any]):
    """A request whose model stays guarded when later middleware swaps in a fallback."""

    _guard: Callable[[BaseChatModel], BaseChatModel]

    def guarded_by(self, guard: Callable[[BaseChatModel], BaseChatModel]) -> "_GuardedRequest":
        object.__setattr__(self, "_guard", guard)
        object.__setattr__(self, "model", guard(self.model))
        return self

    def override(self, **overrides: Any) -> ModelRequest[Any]:
        request = super().override(**overrides)
        assert isinstance(request, _GuardedRequest)
        return request.guarded_by(self._guard)
