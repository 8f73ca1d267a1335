"""The last step of a request: calling one model."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack, closing
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.messages import BaseMessage, BaseMessageChunk, get_buffer_string
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config

from smoothllm import IncompleteReplyError
from smoothllm.adapter import Request

from . import _replies
from ._caching import marked_for_copies
from ._callbacks import hiding_usage
from ._quirks import closing_responses
from ._tools import Setup

_ALWAYS_SAY_FINISHED = ("openai-chat", "azure-openai-chat", "anthropic-chat", "chat-ollama")


class Sender(Runnable[list[BaseMessage], Any]):
    """One model, set up for one kind of request, wherever it sits among retries and fallbacks."""

    def __init__(self, setup: Setup, plain_text: bool, request: Request) -> None:
        model, clean = setup.model, request.clean
        # The wrapper caches what it releases. The model's own cache would keep what it blocks.
        update: dict[str, Any] = {} if request.as_is else {"cache": False}
        if model.callbacks:  # The wrapper has taken them over.
            update["callbacks"] = None
        if not clean and getattr(model, "stream_usage", False) is None:
            update["stream_usage"] = True
        self._model = model.model_copy(update=update)
        self._kwargs, self._plain_text, self._clean = setup.kwargs, plain_text, clean
        # The core sees to a copy's stream that ends early, but not to the user's.
        expected = getattr(model, "require_finish_signal", None) is not False and not request.as_is
        self._must_finish = expected and model._llm_type in _ALWAYS_SAY_FINISHED

    def invoke(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **_: Any
    ) -> Any:
        return self._checked(self._model.invoke(**self._arguments(input, config)))

    async def ainvoke(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **_: Any
    ) -> Any:
        return self._checked(await self._model.ainvoke(**self._arguments(input, config)))

    def stream(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **_: Any
    ) -> Iterator[Any]:
        finished = not (self._must_finish and self._clean)
        with ExitStack() as stack:
            model = closing_responses(self._model, stack)
            for chunk in stack.enter_context(
                closing(model.stream(**self._arguments(input, config)))
            ):
                finished = finished or is_whole(chunk) or _replies.is_finished(chunk)
                yield chunk
        if not finished:
            raise IncompleteReplyError

    async def astream(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **_: Any
    ) -> AsyncIterator[Any]:
        finished = not (self._must_finish and self._clean)
        async with AsyncExitStack() as stack:
            model = closing_responses(self._model, stack)
            chunks = model.astream(**self._arguments(input, config))
            stack.push_async_callback(chunks.aclose)
            async for chunk in chunks:
                finished = finished or is_whole(chunk) or _replies.is_finished(chunk)
                yield chunk
        if not finished:
            raise IncompleteReplyError

    def _checked(self, output: Any) -> Any:
        """Some clients stream behind `invoke`, and return what had come when it broke."""
        if self._must_finish and not _replies.is_finished(output):
            raise IncompleteReplyError
        return output

    def _arguments(
        self, messages: list[BaseMessage], config: RunnableConfig | None
    ) -> dict[str, Any]:
        prompt: Any = messages
        kwargs = self._kwargs
        if isinstance(self._model, BaseLLM):
            prompt = messages[0].content if self._plain_text else get_buffer_string(messages)
        elif not self._clean:
            prompt, kwargs = marked_for_copies(messages, kwargs)
        return {"input": prompt, "config": hiding_usage(ensure_config(config)), **kwargs}


def has_async(model: Any) -> bool:
    """Otherwise LangChain runs it on the event loop's threads, where it cannot be waited for."""
    base = BaseChatModel if isinstance(model, BaseChatModel) else BaseLLM
    names = ("_astream", "_agenerate")
    return any(getattr(type(model), name) is not getattr(base, name) for name in names)


def is_whole(output: Any) -> bool:
    """A model that cannot stream gives its whole message in place of a chunk."""
    return not isinstance(output, BaseMessageChunk | str)
