"""The last step of a request: calling one model."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, closing
from typing import Any

from langchain_core.language_models import BaseLLM
from langchain_core.messages import BaseMessage, BaseMessageChunk, get_buffer_string
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config

from smoothllm import IncompleteReplyError

from . import _replies
from ._callbacks import hiding_usage
from ._quirks import closing_responses, keeping_refusals
from ._tools import Setup

_ALWAYS_SAY_FINISHED = ("openai-chat", "azure-openai-chat", "anthropic-chat", "chat-ollama")


class Sender(Runnable[list[BaseMessage], Any]):
    """One model, set up for one kind of request, wherever it sits among retries and fallbacks."""

    def __init__(self, setup: Setup, plain_text: bool) -> None:
        model = setup.model
        # The wrapper caches what it releases. The model's own cache would keep what it blocks.
        update: dict[str, Any] = {"cache": False}
        if model.callbacks:  # The wrapper has taken them over.
            update["callbacks"] = None
        if getattr(model, "stream_usage", False) is None:
            update["stream_usage"] = True
        self._model = keeping_refusals(model.model_copy(update=update))
        self._kwargs, self._plain_text = setup.kwargs, plain_text
        # A connection that closes early must not turn half a refusal into an answer.
        self._must_finish = (
            model._llm_type in _ALWAYS_SAY_FINISHED and model.require_finish_signal is not False
        )

    def invoke(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **_: Any
    ) -> Any:
        return self._model.invoke(*self._arguments(input, config), **self._kwargs)

    async def ainvoke(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **_: Any
    ) -> Any:
        return await self._model.ainvoke(*self._arguments(input, config), **self._kwargs)

    def stream(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **_: Any
    ) -> Iterator[Any]:
        finished = not self._must_finish
        with closing(self._model.stream(*self._arguments(input, config), **self._kwargs)) as run:
            for chunk in run:
                finished = finished or is_whole(chunk) or _replies.is_finished(chunk)
                yield chunk
        if not finished:
            raise IncompleteReplyError

    async def astream(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **_: Any
    ) -> AsyncIterator[Any]:
        finished = not self._must_finish
        async with AsyncExitStack() as stack:
            model = closing_responses(self._model, stack)
            chunks = model.astream(*self._arguments(input, config), **self._kwargs)
            stack.push_async_callback(chunks.aclose)
            async for chunk in chunks:
                finished = finished or is_whole(chunk) or _replies.is_finished(chunk)
                yield chunk
        if not finished:
            raise IncompleteReplyError

    def _arguments(
        self, messages: list[BaseMessage], config: RunnableConfig | None
    ) -> tuple[Any, RunnableConfig]:
        prompt: Any = messages
        if isinstance(self._model, BaseLLM):
            prompt = messages[0].content if self._plain_text else get_buffer_string(messages)
        return prompt, hiding_usage(ensure_config(config))


def is_whole(output: Any) -> bool:
    """A model that cannot stream gives its whole message in place of a chunk."""
    return not isinstance(output, BaseMessageChunk | str)
