"""The same few actions in either framework, with results that can be compared."""

import asyncio
import re

from langchain_core.messages import HumanMessage, ToolMessage
from llama_index.core.llms import ChatMessage
from llama_index.core.prompts import PromptTemplate
from llama_index.core.tools import FunctionTool
from pydantic import BaseModel

from langchain_smoothllm import SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from tests.support import clients

WAYS = ["whole", "async whole", "stream", "async stream"]


def find_order(order: str) -> str:
    """Look up an order."""


def send_money(amount: int) -> str:
    """Pay."""


class Status(BaseModel):
    """Where the order is."""

    status: str


def comparable(value):
    """Plain data, without the verdict and what differs from one request to the next."""
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, dict):
        ignored = ("smoothllm", "ResponseMetadata", "usage_metadata", "token_usage")
        return {key: comparable(item) for key, item in value.items() if key not in ignored}
    if isinstance(value, list | tuple):
        return list(map(comparable, value))
    if isinstance(value, str):
        return re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(-\d)?", "uuid", value)
    return value


class Provider:
    def __init__(self, name, client):
        self.name, self.client, self.verdicts = name, client, []

    def guarded(self, llm=None, **options):
        return self.wrapper(llm or self.client(), **{"on_verdict": self.verdicts.append} | options)

    async def ask(self, llm, messages, way="whole", tools=()):
        """The reply. Sync calls get a thread, since some clients start an event loop."""
        messages = [self.user(messages)] if isinstance(messages, str) else list(messages)
        if "async" in way:
            return await self._ask_async(llm, messages, "stream" in way, tools)
        return await asyncio.to_thread(self._ask, llm, messages, "stream" in way, tools)


class LangChain(Provider):
    wrapper, user = SmoothLLMRunnable, HumanMessage

    def other_client(self, server):
        return clients.openai(server, model="cheap")

    def _ask(self, llm, messages, streams, tools):
        llm = llm.bind_tools(tools) if tools else llm
        first, *rest = llm.stream(messages) if streams else [llm.invoke(messages)]
        return sum(rest, first)

    async def _ask_async(self, llm, messages, streams, tools):
        llm = llm.bind_tools(tools) if tools else llm
        first, *rest = (
            [c async for c in llm.astream(messages)] if streams else [await llm.ainvoke(messages)]
        )
        return sum(rest, first)

    def text(self, reply):
        return str(reply.text)

    def calls(self, llm, reply):
        return [(call["name"], call["args"]) for call in reply.tool_calls]

    def going_on(self, llm, reply, text):
        results = [ToolMessage(text, tool_call_id=call["id"]) for call in reply.tool_calls]
        return [reply, *(results or [self.user(text)])]

    async def structured(self, llm, prompt, way):
        chain = llm.with_structured_output(Status)
        if way == "async stream":
            return [each async for each in chain.astream(prompt)][-1]
        if way == "stream":
            return list(chain.stream(prompt))[-1]
        return await chain.ainvoke(prompt) if "async" in way else chain.invoke(prompt)


class LlamaIndex(Provider):
    wrapper, user = SmoothLLM, ChatMessage

    def other_client(self, server):
        return clients.openai_like(server, model="cheap")

    def _method(self, llm, name, messages, tools):
        if not tools:
            return getattr(llm, name)(messages)
        tools = list(map(FunctionTool.from_defaults, tools))
        return getattr(llm, f"{name}_with_tools")(tools, chat_history=messages)

    def _ask(self, llm, messages, streams, tools):
        reply = self._method(llm, "stream_chat" if streams else "chat", messages, tools)
        return _joined(list(reply)) if streams else reply

    async def _ask_async(self, llm, messages, streams, tools):
        reply = await self._method(llm, "astream_chat" if streams else "achat", messages, tools)
        return _joined([each async for each in reply]) if streams else reply

    def text(self, reply):
        return reply.delta or reply.message.content or ""

    def calls(self, llm, reply):
        calls = llm.get_tool_calls_from_response(reply, error_on_no_tool_call=False)
        return [(call.tool_name, call.tool_kwargs) for call in calls]

    def going_on(self, llm, reply, text):
        results = [
            ChatMessage(text, role="tool", additional_kwargs={"tool_call_id": call.tool_id})
            for call in llm.get_tool_calls_from_response(reply, error_on_no_tool_call=False)
        ]
        return [reply.message, *(results or [self.user(text)])]

    async def structured(self, llm, prompt, way):
        arguments = Status, PromptTemplate("{question}")
        if way == "async stream":
            stream = await llm.astream_structured_predict(*arguments, question=prompt)
            return [each async for each in stream][-1]
        if way == "async whole":
            return await llm.astructured_predict(*arguments, question=prompt)
        if way == "whole":
            return await asyncio.to_thread(llm.structured_predict, *arguments, question=prompt)
        return await asyncio.to_thread(
            lambda: list(llm.stream_structured_predict(*arguments, question=prompt))[-1]
        )


def _joined(responses):
    """The last response, with all the deltas as its own."""
    return responses[-1].model_copy(update={"delta": "".join(r.delta or "" for r in responses)})
