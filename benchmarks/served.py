"""Clients for the models that testbed/serve_models.sh serves, decoding greedily."""

from langchain_openai import ChatOpenAI
from llama_index.llms.openai_like import OpenAILike

URL = "http://127.0.0.1:18434/v1"


def chat_model(name: str, max_tokens: int) -> ChatOpenAI:
    # Ollama reads max_tokens, which ChatOpenAI would rename.
    limit = {"max_tokens": max_tokens}
    return ChatOpenAI(base_url=URL, api_key="none", model=name, temperature=0, extra_body=limit)


def llama_llm(name: str, max_tokens: int) -> OpenAILike:
    return OpenAILike(
        api_base=URL,
        api_key="none",
        model=name,
        temperature=0,
        max_tokens=max_tokens,
        is_chat_model=True,
        timeout=600,
    )
