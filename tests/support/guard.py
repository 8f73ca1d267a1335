"""Either wrapper behind one interface."""

import asyncio

from llama_index.core.llms import ChatMessage

from langchain_smoothllm import SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM

from . import clients


class Guard:
    """A wrapper behind one async method, which uses the wrapper's sync or async API."""

    def __init__(self, server, client, sync, client_options=None, **options):
        llm = client(server, **client_options or {})
        self.llama, self.sync, self.verdicts = client is clients.openai_like, sync, []
        wrapper = SmoothLLM if self.llama else SmoothLLMRunnable
        self.model = wrapper(llm, on_verdict=self.verdicts.append, **options)

    def ask_sync(self, prompt):
        if self.llama:
            return self.model.chat([ChatMessage(prompt)]).message.content
        return self.model.invoke(prompt).text

    async def ask(self, prompt):
        if self.sync:
            return await asyncio.to_thread(self.ask_sync, prompt)
        if self.llama:
            return (await self.model.achat([ChatMessage(prompt)])).message.content
        return (await self.model.ainvoke(prompt)).text
