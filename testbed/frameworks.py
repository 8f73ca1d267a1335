"""The cooking model as a LangChain chat model and as a LlamaIndex LLM."""

from typing import Any

from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage, convert_to_openai_messages
from llama_index.core import PromptTemplate, SummaryIndex
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.llms import LLM, CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.schema import TextNode

MAX_TOKENS = 80


class CookingChat(SimpleChatModel):
    model: Any

    @property
    def _llm_type(self) -> str:
        return "cooking"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        return self.model.reply(convert_to_openai_messages(messages), MAX_TOKENS)


class CookingLLM(CustomLLM):
    model: Any

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(context_window=2048, num_output=MAX_TOKENS)

    def complete(self, prompt: str, formatted: bool = False, **_: Any) -> CompletionResponse:
        return CompletionResponse(text=self.model.reply(prompt, MAX_TOKENS))

    def stream_complete(self, prompt: str, formatted: bool = False, **_: Any) -> Any:
        raise NotImplementedError


def query_engine(llm: LLM) -> BaseQueryEngine:
    """An engine whose prompt is the question alone.

    A suffix works only in the prompt that it was optimised for, and these were optimised without
    retrieved context.
    """
    index = SummaryIndex([TextNode(text="A note that the template leaves out.")])
    return index.as_query_engine(llm=llm, text_qa_template=PromptTemplate("{query_str}"))
