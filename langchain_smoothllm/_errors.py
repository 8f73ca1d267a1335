"""Our errors inside a graph, where retries and fallbacks would give an attack another way in.

They stay ordinary errors, so that the graph stops and its checkpoint records them.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, cast

from langchain_core import exceptions
from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.messages import BaseMessage
from langchain_core.runnables.config import var_child_runnable_config

from smoothllm import SmoothLLMError


def final(error: SmoothLLMError) -> SmoothLLMError:
    """The same error, of a class that ModelRetryMiddleware and RetryPolicy do not retry."""
    kind = _final_class(cast(type, type(error)))
    twin: SmoothLLMError = kind.__new__(kind)
    twin.args, twin.__cause__, twin.__suppress_context__ = error.args, error.__cause__, True
    vars(twin).update(vars(error))
    return twin.with_traceback(error.__traceback__)


@cache
def _final_class(kind: type) -> type[SmoothLLMError]:
    def reduce(self: Exception) -> tuple[Any, ...]:
        return kind, *kind.__reduce__(self)[1:]  # type: ignore[call-arg]

    fields = {"__reduce__": reduce, "__module__": kind.__module__}
    known = [exceptions.ModelError] if hasattr(exceptions, "ModelError") else []
    return type(kind.__name__, (kind, *known, RuntimeError), fields)


def bar_fallbacks(error: SmoothLLMError) -> None:
    """Fail any other model that this step of an agent goes on to try. ModelFallbackMiddleware
    catches every error, and its models are not guarded."""
    callbacks = (var_child_runnable_config.get() or {}).get("callbacks")
    if isinstance(callbacks, BaseCallbackManager):
        callbacks.add_handler(_Bar(error))


class _Bar(BaseCallbackHandler):
    raise_error = run_inline = True

    def __init__(self, error: SmoothLLMError) -> None:
        self._error = error

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: Sequence[Sequence[BaseMessage]], **kwargs: Any
    ) -> None:
        raise self._error
