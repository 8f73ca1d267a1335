"""Every provider's real client, with a dummy key and the scripted server as its endpoint."""

from botocore.config import Config
from langchain_aws import ChatBedrockConverse
from langchain_deepseek import ChatDeepSeek
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_groq import ChatGroq
from langchain_mistralai import ChatMistralAI
from langchain_openai import AzureChatOpenAI
from llama_index.llms.anthropic import Anthropic
from llama_index.llms.azure_openai import AzureOpenAI
from llama_index.llms.bedrock_converse import BedrockConverse
from llama_index.llms.google_genai import GoogleGenAI
from llama_index.llms.ollama import Ollama
from llama_index.llms.openai import OpenAI, OpenAIResponses

from tests.support import clients

_KEYED = {"api_key": clients.KEY, "max_retries": 0}
_AZURE = {**_KEYED, "api_version": "2024-10-21", "model": "gpt-4o"}
_AWS = {
    "model": "anthropic.claude-3-5-sonnet-20240620-v1:0",
    "region_name": "us-east-1",
    "aws_access_key_id": "none",
    "aws_secret_access_key": "none",
}
_GEMINI = {"model": "gemini-2.5-flash", "api_key": clients.KEY}


def _no_retries():
    return Config(retries={"total_max_attempts": 1})


LANGCHAIN = {
    "openai": clients.openai,
    "responses": lambda s, **more: clients.openai(s, use_responses_api=True, **more),
    "azure": lambda s, **more: AzureChatOpenAI(azure_endpoint=s.url, **_AZURE, **more),
    "anthropic": clients.anthropic,
    "gemini": lambda s, **more: ChatGoogleGenerativeAI(
        base_url=s.url, max_retries=1, **_GEMINI, **more
    ),
    "bedrock": lambda s, **more: ChatBedrockConverse(
        endpoint_url=s.url, config=_no_retries(), **_AWS, **more
    ),
    "ollama": clients.ollama,
    "mistral": lambda s, **more: ChatMistralAI(base_url=s.url, model="m", **_KEYED, **more),
    "groq": lambda s, **more: ChatGroq(base_url=s.url, model="m", **_KEYED, **more),
    "deepseek": lambda s, **more: ChatDeepSeek(api_base=s.url, model="m", **_KEYED, **more),
}
LLAMAINDEX = {
    "openai": lambda s, **more: OpenAI("gpt-4o", api_base=s.url, **_KEYED, **more),
    "responses": lambda s, **more: OpenAIResponses("gpt-4o", api_base=s.url, **_KEYED, **more),
    "azure": lambda s, **more: AzureOpenAI(azure_endpoint=s.url, engine="d", **_AZURE, **more),
    "anthropic": lambda s, **more: Anthropic(
        "claude-sonnet-4-5", base_url=s.url, max_tokens=4096, **_KEYED, **more
    ),
    "gemini": lambda s, **more: GoogleGenAI(
        http_options={"base_url": s.url},
        **{"max_tokens": 4096, "context_window": 8192, "max_retries": 0},
        **_GEMINI,
        **more,
    ),
    "bedrock": lambda s, **more: BedrockConverse(
        endpoint_url=s.url,
        botocore_config=_no_retries(),
        max_retries=1,
        max_tokens=4096,
        **_AWS,
        **more,
    ),
    "ollama": lambda s, **more: Ollama("m", base_url=s.url, context_window=8192, **more),
}
