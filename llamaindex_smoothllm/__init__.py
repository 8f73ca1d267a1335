"""SmoothLLM for LlamaIndex: a guarded LLM for query engines, chat engines and agents."""

from smoothllm.adapter import missing_extra

try:
    from ._application import application_for, is_application, wrap_if_model
    from ._exchange import exchange_for
    from ._llm import SmoothLLM
except ModuleNotFoundError as error:
    raise missing_extra("llamaindex_smoothllm", "llamaindex", error) from error

__all__ = ["SmoothLLM", "application_for", "exchange_for", "is_application", "wrap_if_model"]
