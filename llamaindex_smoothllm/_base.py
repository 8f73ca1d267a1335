"""The eight ways of asking an LLM, each through the guard. All else in LlamaIndex calls these."""

from collections.abc import AsyncGenerator, Generator, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass, field
from typing import Any, cast

from llama_index.core.base.llms.types import (
    BaseContentBlock,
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
from llama_index.core.prompts import BasePromptTemplate

from smoothllm import Smoother, Verdict
from smoothllm.adapter import Ending, held_calls, snapshot

from . import _history, _replies
from ._approval import Approval
from ._backlog import Held, Response, made
from ._exchange import LLMExchange
from ._messages import Prompt
from ._steps import BlockedSteps, current_query
from ._templates import Template

_PROMPT_KINDS = (ChatMessage, BaseContentBlock, Template, BasePromptTemplate)


@dataclass(frozen=True)
class Origin:
    """What an outer method such as `predict` knows, and the rendered prompt no longer shows."""

    template: Template | None = None
    structured: bool = False
    as_asked: Template | None = None
    """The same template with its blocked turns still in it, as the engine keeps them."""
    query: str | None = field(default_factory=current_query)


class EntryPoints(FunctionCallingLLM):
    # Private, so that the inner LLM's key stays out of repr and dumps.
    _llm: LLM = PrivateAttr()
    _smoother: Smoother = PrivateAttr()
    _steps: BlockedSteps = PrivateAttr(default_factory=BlockedSteps)
    _origin: Origin = PrivateAttr(default_factory=Origin)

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
        if standing := self._standing_block(prompt, live):
            yield standing
            return
        exchange, released = self._exchange(prompt, kwargs, live), list[Held]()
        with closing(self._smoother.guard(exchange)) as events:
            for event in events:
                if response := self._release(event, prompt, exchange, released):
                    yield response

    async def _aguard(
        self, prompt: Prompt, kwargs: dict[str, Any], live: bool
    ) -> AsyncGenerator[Any, None]:
        if standing := self._standing_block(prompt, live):
            yield standing
            return
        asks = self._smoother.settings.asks_a_person
        approval = Approval.in_this_step(prompt) if asks else None
        if approval and (approved := await approval.settle()):
            yield approved
            return
        exchange, released = self._exchange(prompt, kwargs, live), list[Held]()
        if approval:
            exchange.can_ask, exchange.answers = True, approval.answers
        async with aclosing(self._smoother.aguard(exchange)) as events:
            async for event in events:
                response = self._release(event, prompt, exchange, released)
                if approval and isinstance(event, Ending) and isinstance(response, ChatResponse):
                    calls = (
                        exchange.calls_of(released[-1]) if exchange.has_tools and released else []
                    )
                    if held := held_calls(event.verdict.to_metadata(), calls):
                        await approval.ask_about(response, held)
                if response:
                    yield response

    def _exchange(self, prompt: Prompt, kwargs: dict[str, Any], live: bool) -> LLMExchange:
        template = self._origin.template
        if not self._smoother.settings.enforce:
            prompt, template = snapshot((prompt, template), _PROMPT_KINDS)
        return LLMExchange(
            self._llm,
            prompt if template else _history.without_blocked(prompt, self._smoother.blocked_turns),
            template,
            kwargs,
            live=live,
            structured=self._origin.structured,
        )

    def _release(
        self,
        event: Held | Ending,
        prompt: Prompt,
        exchange: LLMExchange,
        released: list[Held],
    ) -> Response | None:
        if isinstance(event, Ending) and event.leaves_reply_alone:
            return None if exchange.live else released[0].response
        if isinstance(event, Ending):
            if event.verdict.blocked:
                self._note_block(prompt, event.verdict, exchange.live)
            return exchange.ending_response(event, released[-1] if released else None)
        released.append(event)
        if not exchange.live:
            return None
        # An unstreamed reply can be released into a stream, which shows only deltas.
        response, whole = event.response, event.delta is None and len(released) == 1
        return (
            response.model_copy(update={"delta": _replies.text_of(response)}) if whole else response
        )

    def _note_block(self, prompt: Prompt, verdict: Verdict, live: bool) -> None:
        origin, turns = self._origin, self._smoother.blocked_turns
        if origin.as_asked is None:
            return _history.note_block(prompt, verdict, turns)
        if origin.query:
            self._steps.remember(origin.query, origin.as_asked, verdict, live)
        return _history.note_template_block(origin.as_asked, verdict, turns)

    def _standing_block(self, prompt: Prompt, live: bool) -> Response | None:
        template, query = self._origin.template, self._origin.query
        if not (template and (verdict := self._steps.earlier(query, template, live))):
            return None
        if query:
            self._steps.remember(query, template, verdict, live)
        response = made(verdict.reply, None, chat=not isinstance(prompt, str))
        return _replies.with_verdict(response, verdict, verdict.reply)
