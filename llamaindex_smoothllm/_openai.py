"""What LlamaIndex's OpenAI clients need, and those built on them."""

from typing import Any

from llama_index.core.llms import LLM


def is_openai(llm: LLM) -> bool:
    """Whether it is a client of the chat API."""
    return _comes_from(llm, "llama_index.llms.openai.base")


def with_one_layer_of_retries(llm: Any) -> Any:
    """These LLMs retry a client that itself retries, so one request could be sent 12 times."""
    if not (_comes_from(llm, "llama_index.llms.openai.") and llm.max_retries):
        return llm
    for name in ("_client", "_aclient"):
        if getattr(llm, name) is None and llm.reuse_client:  # The copy must share its connections.
            getattr(llm, f"_get{name}")()
    return llm.model_copy(update={"max_retries": 0})


def _comes_from(llm: LLM, module: str) -> bool:
    return any(kind.__module__.startswith(module) for kind in type(llm).__mro__)
