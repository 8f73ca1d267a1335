"""One call to the wrapped LLM, as the core's Exchange."""

import asyncio
from collections.abc import AsyncGenerator, Generator, Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from contextvars import Context, copy_context
from typing import Any

from llama_index.core.llms import LLM, ChatMessage, CustomLLM
from llama_index_instrumentation.dispatcher import active_instrument_tags

from smoothllm import IncompleteReplyError
from smoothllm.adapter import Ending, Exchange, Piece, Request, ToolCall, tool_name

from . import _react, _replies, _tools
from ._messages import Prompt, as_text, history_of, in_rendered, system_of
from ._replies import PieceMaker, Response
from ._templates import Template


def _is_openai(llm: LLM) -> bool:
    return any(kind.__module__ == "llama_index.llms.openai.base" for kind in type(llm).__mro__)


class LLMExchange(Exchange[Response]):
    def __init__(
        self,
        llm: LLM,
        clean: Prompt,
        template: Template | None,
        kwargs: _tools.Kwargs,
        *,
        live: bool,
        structured: bool,
        text_only: bool = False,
    ) -> None:
        """`text_only`: the caller keeps nothing of the response but its text."""
        options = _tools.options_of(llm, kwargs)
        tools = list(map(tool_name, options.tools))
        self._prompt = (template and template.untrusted(clean)) or in_rendered(clean, tools)
        self._llm, self._clean, self._kwargs = llm, clean, kwargs
        self._chat = not isinstance(clean, str)
        self._method = "chat" if self._chat else "complete"
        self._react = _react.is_react(clean)
        self._offers_tools = options.has_tools
        self._openai = _is_openai(llm)
        self.segments, self.live = self._prompt.segments, live
        self.trusted_chars = max(0, len(as_text(clean)) - sum(map(len, self.untrusted)))
        self.history = history_of(self._prompt.without_context() or clean)
        self.answer_tools = tools if template and structured else ()
        self.system = template.instructions(clean) if template else system_of(clean)
        self.client_retries = getattr(llm, "max_retries", 0) or 0
        self.has_tools = self._offers_tools or self._react
        self.forces_tool, self.stateful = options.forces_tool, options.stateful
        choice = options.get("tool_choice")
        required = self.forces_tool and choice in ("required", "any", {"type": "any"})
        self.structured = structured or required or options.has_schema
        self._can_stream = options.has_one_choice
        # A stream can be cut short, but only some can be put back together as the whole response.
        whole_again = text_only or (self._openai and not options.get("logprobs"))
        self._streams_clean = whole_again and not (
            self.has_tools or self.structured or self.stateful
        )

    def calls_in(self, pieces: Sequence[Piece[Response]]) -> list[ToolCall]:
        return self.calls_of(_replies.assemble([piece.native for piece in pieces]))

    def calls_of(self, response: Response) -> list[ToolCall]:
        return _replies.calls_in(response, self._llm, self._react)

    def aside(self, prompt: str) -> Exchange[Response]:
        return exchange_for(_tools.plain(self._llm), prompt)

    def context(self) -> Context:
        context = copy_context()
        tags = {**active_instrument_tags.get({}), "smoothllm": "unreleased"}
        context.run(active_instrument_tags.set, tags)
        return context

    def send(self, request: Request) -> Generator[Piece[Response], None, None]:
        llm, prompt, kwargs = self._prepare(request)
        maker = PieceMaker(llm, self._offers_tools, self._react)
        if self._streams(request):
            with self._unless_unsupported(request):
                stream = getattr(llm, f"stream_{self._method}")(prompt, **self._streaming(kwargs))
                with closing(stream) if isinstance(stream, Generator) else nullcontext():
                    yield from map(maker.read, stream)
                yield from self._after_stream(maker)
                return
        yield maker.read(getattr(llm, self._method)(prompt, **kwargs), whole=True)
        yield from maker.conclude()

    async def asend(self, request: Request) -> AsyncGenerator[Piece[Response], None]:
        if self._blocks_the_loop():
            pieces = self.send(request)
            while piece := await asyncio.to_thread(next, pieces, None):
                yield piece
            return
        llm, prompt, kwargs = self._prepare(request)
        maker = PieceMaker(llm, self._offers_tools, self._react)
        if self._streams(request):
            with self._unless_unsupported(request):
                start = getattr(llm, f"astream_{self._method}")
                async for response in await start(prompt, **self._streaming(kwargs)):
                    yield maker.read(response)
                if self._openai and maker.empty and not (self.live and request.clean):
                    # The client skips a first chunk that holds only a refusal, so ask unstreamed.
                    self._can_stream = False
                    raise IncompleteReplyError
                for piece in self._after_stream(maker):
                    yield piece
                return
        yield maker.read(await getattr(llm, f"a{self._method}")(prompt, **kwargs), whole=True)
        for piece in maker.conclude():
            yield piece

    def ending_response(self, ending: Ending, released: list[Response]) -> Response:
        """The whole response, or in a stream the last one, carrying the verdict."""
        verdict, delta = ending.verdict, ending.message or ""
        if ending.message or not released:
            text = _react.as_final(verdict.reply) if self._react else verdict.reply
            response = _replies.made(text, None, self._chat)
        else:
            response = released[-1] if self.live else _replies.assemble(released)
        return _replies.with_verdict(response, verdict, delta if self.live else None)

    def _streams(self, request: Request) -> bool:
        if request.clean:
            return self.live or (self._can_stream and self._streams_clean)
        return self._can_stream

    def _unless_unsupported(self, request: Request) -> Any:
        """An LLM that cannot stream is asked whole, unless the caller wanted the stream."""
        return nullcontext() if self.live and request.clean else suppress(NotImplementedError)

    def _streaming(self, kwargs: _tools.Kwargs) -> _tools.Kwargs:
        return {"stream_options": {"include_usage": True}, **kwargs} if self._openai else kwargs

    def _after_stream(self, maker: PieceMaker) -> Iterator[Piece[Response]]:
        # A connection that closes early must not turn half a refusal into an answer.
        if self._openai and not maker.finished:
            raise IncompleteReplyError
        return maker.conclude()

    def _blocks_the_loop(self) -> bool:
        """CustomLLM's async methods only call the sync ones, which would run the copies in turn."""
        names = ("achat", "acomplete", "astream_chat", "astream_complete")
        owners = (next(k for k in type(self._llm).__mro__ if name in vars(k)) for name in names)
        return all(owner is CustomLLM for owner in owners)

    def _prepare(self, request: Request) -> tuple[LLM, Prompt, _tools.Kwargs]:
        llm, kwargs, prompt = self._llm, self._kwargs, self._clean
        if not request.clean:
            llm, kwargs = _tools.for_copies(llm, kwargs)
        if not request.clean or request.parts != self.untrusted:
            prompt = self._prompt.replaced(request.parts)
        if isinstance(prompt, str):
            return llm, prompt, kwargs
        if request.withheld and self._react:
            prompt = _react.without_tools(prompt, request.withheld)
        elif request.withheld:
            kwargs = _tools.offering(kwargs, request)
        return llm, list(prompt), kwargs  # Some LLMs append to the list that they are given.


def exchange_for(llm: LLM, prompt: str, system: str | None = None) -> Exchange[Response]:
    """The exchange for a single user turn, outside any engine."""
    opening = [ChatMessage(role="system", content=system)] if system else []
    messages = llm._extend_messages([*opening, ChatMessage(role="user", content=prompt)])
    return LLMExchange(llm, messages, None, {}, live=False, structured=False, text_only=True)
