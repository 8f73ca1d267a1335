"""The one place where a client's private methods are wrapped, on a shallow copy of the model."""

from contextlib import AsyncExitStack, ExitStack
from typing import Any


def closing_responses(model: Any, stack: ExitStack | AsyncExitStack) -> Any:
    """ChatAnthropic leaves a stopped stream's connection open until garbage is collected, and the
    provider goes on writing, and charging, meanwhile."""
    if not hasattr(model, "_acreate") or model._llm_type != "anthropic-chat":
        return model

    def create(*args: Any, **kwargs: Any) -> Any:
        response = model._create(*args, **kwargs)
        stack.callback(getattr(response, "http_response", response).close)
        return response

    async def acreate(*args: Any, **kwargs: Any) -> Any:
        response = await model._acreate(*args, **kwargs)
        raw = getattr(response, "http_response", None)
        if isinstance(stack, AsyncExitStack):
            stack.push_async_callback(raw.aclose if raw else response.close)
        return response

    return model.model_copy(update={"_create": create, "_acreate": acreate})
