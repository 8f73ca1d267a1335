"""The eight ways of asking an LLM, each through the guard. All else in LlamaIndex calls these."""

from collections.abc import AsyncGenerator, Generator, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass
from typing import Any, cast

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ChatResponseAsyncGen,
    ChatResponseGen,
    CompletionResponse,
    CompletionResponseAsyncGen,
    CompletionResponseGen,
)
from llama_index.core.bridge.pydantic import PrivateAttr
from llama_index.core.llms import LLM
from llama_index.core.llms.function_calling import FunctionCallingLLM

from smoothllm import Smoother
from smoothllm.adapter import Ending

from . import _replies
from ._blocks import RecentBlocks
from ._exchange import LLMExchange
from ._messages import Prompt, in_rendered
from ._replies import Response
from ._templates import Template


@dataclass(frozen=True)
class Call:
    """What an outer method such as `predict` knows, and the rendered prompt no longer shows."""

    template: Template | None = None
    structured: bool = False


class GuardedCalls(FunctionCallingLLM):
    # Private, so that the inner LLM's key stays out of repr and dumps.
    _llm: LLM = PrivateAttr()
    _smoother: Smoother = PrivateAttr()
    _blocks: RecentBlocks = PrivateAttr(default_factory=RecentBlocks)
    _call: Call = PrivateAttr(default_factory=Call)

    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        (response,) = self._guard(list(messages), kwargs, live=False)
        return cast(ChatResponse, response)

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        (response,) = self._guard(prompt, {"formatted": formatted, **kwargs}, live=False)
        return cast(CompletionResponse, response)

    def stream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseGen:
        return self._guard(list(messages), kwargs, live=True)

    def stream_complete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> CompletionResponseGen:
        return self._guard(prompt, {"formatted": formatted, **kwargs}, live=True)

    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        (response,) = [r async for r in self._aguard(list(messages), kwargs, live=False)]
        return cast(ChatResponse, response)

    async def acomplete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> CompletionResponse:
        options = {"formatted": formatted, **kwargs}
        (response,) = [r async for r in self._aguard(prompt, options, live=False)]
        return cast(CompletionResponse, response)

    async def astream_chat(
        self, messages: Sequence[ChatMessage], **kwargs: Any
    ) -> ChatResponseAsyncGen:
        return self._aguard(list(messages), kwargs, live=True)

    async def astream_complete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> CompletionResponseAsyncGen:
        return self._aguard(prompt, {"formatted": formatted, **kwargs}, live=True)

    def _guard(
        self, prompt: Prompt, kwargs: dict[str, Any], live: bool
    ) -> Generator[Any, None, None]:
        if standing := self._standing_block(prompt):
            yield standing
            return
        exchange, released = self._exchange(prompt, kwargs, live), list[Response]()
        with closing(self._smoother.guard(exchange)) as events:
            for event in events:
                if response := self._release(event, exchange, released):
                    yield response

    async def _aguard(
        self, prompt: Prompt, kwargs: dict[str, Any], live: bool
    ) -> AsyncGenerator[Any, None]:
        if standing := self._standing_block(prompt):
            yield standing
            return
        exchange, released = self._exchange(prompt, kwargs, live), list[Response]()
        async with aclosing(self._smoother.aguard(exchange)) as events:
            async for event in events:
                if response := self._release(event, exchange, released):
                    yield response

    def _exchange(self, prompt: Prompt, kwargs: dict[str, Any], live: bool) -> LLMExchange:
        template = self._call.template
        return LLMExchange(
            self._llm,
            prompt,
            template.untrusted(prompt) if template else in_rendered(prompt),
            kwargs,
            live=live,
            structured=self._call.structured,
            text_only=template is not None,
        )

    def _release(
        self, event: Response | Ending, exchange: LLMExchange, released: list[Response]
    ) -> Response | None:
        if isinstance(event, Ending):
            if event.verdict.blocked and self._call.template:
                self._blocks.remember(self._call.template, event.verdict)
            return exchange.ending_response(event, released)
        released.append(event)
        if not exchange.live:
            return None
        # An unstreamed reply can be released into a stream, which shows only deltas.
        whole = event.delta is None and len(released) == 1
        return event.model_copy(update={"delta": _replies.text_of(event)}) if whole else event

    def _standing_block(self, prompt: Prompt) -> Response | None:
        template = self._call.template
        if template is None or (verdict := self._blocks.earlier(template)) is None:
            return None
        response = _replies.made(verdict.reply, None, chat=not isinstance(prompt, str))
        return _replies.with_verdict(response, verdict, verdict.reply)
