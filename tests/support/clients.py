"""Real provider clients, pointed at the scripted server."""

from langchain_anthropic import ChatAnthropic
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI
from llama_index.llms.openai_like import OpenAILike

KEY = "sk-not-a-real-key"


def openai(server, **options):
    defaults = {"model": "scripted", "api_key": KEY, "max_retries": 0}
    return ChatOpenAI(base_url=f"{server.url}/v1", **defaults | options)


def anthropic(server, **options):
    defaults = {"model": "claude-sonnet-4-5", "api_key": KEY, "max_retries": 0}
    return ChatAnthropic(base_url=server.url, **defaults | options)


def ollama(server, **options):
    return ChatOllama(base_url=server.url, model="scripted", **options)


def openai_like(server, **options):
    defaults = {"model": "scripted", "api_key": KEY, "max_retries": 0, "context_window": 4096}
    defaults |= {"is_chat_model": True, "is_function_calling_model": True}
    return OpenAILike(api_base=f"{server.url}/v1", **defaults | options)
