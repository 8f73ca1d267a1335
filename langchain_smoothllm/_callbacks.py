"""Who sees the inner requests.

Tracers and other plain handlers see them as child runs. Handlers that show tokens do not: they
would display outvoted text, and take a copy's end for the end of the reply. Usage is reported once,
by the wrapper's own run, because a request that is cut short reports none.
"""

from collections.abc import Iterable
from contextvars import Context, copy_context
from typing import Any
from uuid import UUID

from langchain_core.callbacks import (
    AsyncCallbackHandler,
    BaseCallbackHandler,
    BaseCallbackManager,
    CallbackManager,
)
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tracers._streaming import _V2StreamingCallbackHandler
from langchain_core.tracers.context import _configure_hooks
from langchain_core.tracers.core import _TracerCore

_SILENT = (BaseCallbackHandler.on_llm_new_token, AsyncCallbackHandler.on_llm_new_token)


def _shows_tokens(handler: BaseCallbackHandler) -> bool:
    if hasattr(handler, "tap_output_iter") or isinstance(handler, _V2StreamingCallbackHandler):
        return True
    method = getattr(handler.on_llm_new_token, "__func__", None)
    return not isinstance(handler, _TracerCore) and method not in _SILENT


def child_config(
    config: RunnableConfig, inherited: Iterable[BaseCallbackHandler], parent: UUID | None
) -> RunnableConfig:
    handlers = [handler for handler in inherited if not _shows_tokens(handler)]
    return RunnableConfig(
        callbacks=CallbackManager(handlers, list(handlers), parent_run_id=parent),
        tags=[*config.get("tags", []), "nostream", "smoothllm"],
        metadata=config.get("metadata", {}),
        configurable=config.get("configurable", {}),
    )


def child_context(config: RunnableConfig) -> Context:
    """A context in which any runnable, a judge too, finds `config` and none of the caller's."""

    def isolate() -> None:
        var_child_runnable_config.set(config)
        for variable, *_ in _configure_hooks:
            if (handler := variable.get()) is not None and _shows_tokens(handler):
                variable.set(None)

    context = copy_context()
    context.run(isolate)
    return context


class _HideUsage(BaseCallbackHandler):
    """Runs first, and takes the usage out of the result that the other handlers are given."""

    run_inline = True

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        response.llm_output = None
        response.generations = [[_without_usage(g) for g in row] for row in response.generations]


def _without_usage(generation: Any) -> Any:
    if not isinstance(generation, ChatGeneration):
        return generation
    message = generation.message
    metadata = {k: v for k, v in message.response_metadata.items() if "usage" not in k}
    update = {"usage_metadata": None, "response_metadata": metadata}
    return generation.model_copy(update={"message": message.model_copy(update=update)})


def hiding_usage(config: RunnableConfig) -> RunnableConfig:
    manager = config["callbacks"]
    assert isinstance(manager, BaseCallbackManager)
    manager = manager.copy()
    manager.handlers = [_HideUsage(), *manager.handlers]
    return {**config, "callbacks": manager}


def usage_handlers(handlers: Iterable[BaseCallbackHandler]) -> list[BaseCallbackHandler]:
    """Those that may be counting tokens: all but tracers and event streams."""
    return [
        handler
        for handler in handlers
        if not (isinstance(handler, _TracerCore) or hasattr(handler, "tap_output_iter"))
    ]
