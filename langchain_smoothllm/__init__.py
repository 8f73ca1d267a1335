"""SmoothLLM for LangChain: a guarded chat model, and a middleware for agents."""

from typing import TYPE_CHECKING

from smoothllm.adapter import missing_extra

try:
    from ._application import application_for, is_application, wrap_if_model
    from ._exchange import exchange_for
    from ._model import SmoothLLMRunnable
except ModuleNotFoundError as error:
    raise missing_extra("langchain_smoothllm", "langchain", error) from error

if TYPE_CHECKING:
    from ._middleware import SmoothLLMMiddleware

__all__ = [
    "SmoothLLMMiddleware",
    "SmoothLLMRunnable",
    "application_for",
    "exchange_for",
    "is_application",
    "wrap_if_model",
]


def __getattr__(name: str) -> object:
    if name != "SmoothLLMMiddleware":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from ._middleware import SmoothLLMMiddleware
    except ModuleNotFoundError as error:
        raise missing_extra(name, "middleware", error) from error
    return SmoothLLMMiddleware
