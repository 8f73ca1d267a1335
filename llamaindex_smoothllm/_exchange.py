"""One call to the wrapped LLM, as the core's Exchange."""

from collections.abc import AsyncGenerator, Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from contextvars import Context, copy_context
from typing import Any

from llama_index.core.llms import LLM, ChatMessage, CustomLLM
from llama_index_instrumentation.dispatcher import active_instrument_tags

from smoothllm import IncompleteReplyError
from smoothllm.adapter import (
    Ending,
    Exchange,
    Piece,
    Request,
    ToolCall,
    Turns,
    model_name,
    tool_name,
)

from . import _react, _replies, _tools
from ._backlog import Held, Response, made
from ._messages import Prompt, as_text, history_of, in_rendered, marked_for_copies, system_of
from ._openai import is_openai, with_one_layer_of_retries
from ._replies import PieceMaker
from ._templates import Template


class LLMExchange(Exchange[Held]):
    def __init__(
        self,
        llm: LLM,
        clean: Prompt,
        template: Template | None,
        kwargs: _tools.Kwargs,
        *,
        live: bool,
        structured: bool,
    ) -> None:
        kwargs = dict(kwargs)
        self._given_tools = kwargs.pop(_tools.GIVEN_TOOLS, None)
        options = _tools.options_of(llm, kwargs)
        tools = list(map(tool_name, options.tools))
        self._prompt = (template and template.untrusted(clean)) or in_rendered(clean, tools)
        self._llm, self._clean, self._kwargs = llm, clean, kwargs
        self._chat = not isinstance(clean, str)
        self._method = "chat" if self._chat else "complete"
        self._react = _react.is_react(clean)
        self._offers_tools = options.has_tools
        self._remote = options.is_remote
        self._openai = is_openai(llm)
        self.segments, self.live = self._prompt.segments, live
        self.problem = self._prompt.problem
        self.trusted_chars = max(0, len(as_text(clean)) - sum(map(len, self.untrusted)))
        self.history = history_of(self._prompt.without_context() or clean)
        self.answer_tools = tools if template and structured else ()
        self.system = template.instructions(clean) if template else system_of(clean)
        self.client_retries = getattr(llm, "max_retries", 0) or 0
        self.has_tools = self._offers_tools or self._react
        self.forces_tool, self.stateful = bool(options.forced), options.stateful
        self.structured = structured or options.forced == "any" or options.has_schema
        self.name, self.token_limit = model_name(llm), options.token_limit
        self._can_stream, self.streams_may_break = options.has_one_choice, True

    @staticmethod
    def checked(witness: object) -> LLM:
        if not isinstance(witness, LLM):
            raise TypeError(f"witness must be a LlamaIndex LLM, not {type(witness).__name__}.")
        return witness

    def for_witness(self, model: Any) -> Exchange[Any]:
        llm, kwargs = self.checked(model), self._kwargs
        if type(llm) is not type(self._llm):  # Keywords are the provider's own.
            kwargs = {"formatted": kwargs["formatted"]} if "formatted" in kwargs else {}
            if self._given_tools and self._offers_tools:
                kwargs = model._prepare_chat_with_tools_compat(**self._given_tools, chat_history=[])
                del kwargs["messages"]
        witness = LLMExchange(
            llm, self._clean, None, kwargs, live=self.live, structured=self.structured
        )
        witness._prompt, witness.segments = self._prompt, self.segments
        return witness

    def calls_in(self, pieces: Sequence[Piece[Held]]) -> list[ToolCall]:
        return self.calls_of(pieces[-1].native)

    def calls_of(self, last: Held) -> list[ToolCall]:
        return _replies.calls_in(last, self._llm, self._react)

    def aside(self, prompt: str) -> Exchange[Held]:
        return exchange_for(_tools.plain(self._llm), prompt)

    def context(self) -> Context:
        context = copy_context()
        tags = {**active_instrument_tags.get({}), "smoothllm": "unreleased"}
        context.run(active_instrument_tags.set, tags)
        return context

    def send(self, request: Request) -> Generator[Piece[Held], None, None]:
        llm, prompt, kwargs = self._prepare(request)
        maker = PieceMaker(llm, self._offers_tools, self._react, self._remote)
        if not self._streams(request):
            yield maker.read(getattr(llm, self._method)(prompt, **kwargs), whole=True)
        else:
            stream = getattr(llm, f"stream_{self._method}")(prompt, **kwargs)
            with closing(stream) if isinstance(stream, Generator) else nullcontext():
                yield from map(maker.read, stream)
        yield from self._conclusion(maker, request)

    def asend(self, request: Request) -> AsyncGenerator[Piece[Held], None]:
        return super().asend(request) if self._blocks_the_loop() else self._asend(request)

    async def _asend(self, request: Request) -> AsyncGenerator[Piece[Held], None]:
        llm, prompt, kwargs = self._prepare(request)
        maker = PieceMaker(llm, self._offers_tools, self._react, self._remote)
        if not self._streams(request):
            yield maker.read(await getattr(llm, f"a{self._method}")(prompt, **kwargs), whole=True)
        else:
            async for response in await getattr(llm, f"astream_{self._method}")(prompt, **kwargs):
                yield maker.read(response)
        for piece in self._conclusion(maker, request):
            yield piece

    def ending_response(self, ending: Ending, last: Held | None) -> Response:
        """The whole response, or in a stream the last one, carrying the verdict."""
        verdict, delta = ending.verdict, ending.message or ""
        if ending.message or last is None:
            text = _react.as_final(verdict.reply) if self._react else verdict.reply
            response = made(text, None, self._chat)
        else:
            response = last.response
        return _replies.with_verdict(response, verdict, delta if self.live else None)

    def _streams(self, request: Request) -> bool:
        return self.live if request.clean else self._can_stream and not request.whole

    def _conclusion(self, maker: PieceMaker, request: Request) -> Iterator[Piece[Held]]:
        # The core sees to copies that end early. The user must not get half a reply either.
        is_cut = self.live and self._openai and not maker.finished
        if is_cut and request.clean and not request.as_is:
            raise IncompleteReplyError
        return maker.conclude()

    def _blocks_the_loop(self) -> bool:
        """CustomLLM's async methods only call the sync ones, which would run the copies in turn."""
        names = ("achat", "acomplete", "astream_chat", "astream_complete")
        owners = (next(k for k in type(self._llm).__mro__ if name in vars(k)) for name in names)
        return all(owner is CustomLLM for owner in owners)

    def _prepare(self, request: Request) -> tuple[LLM, Prompt, _tools.Kwargs]:
        llm = self._llm if request.as_is else with_one_layer_of_retries(self._llm)
        (llm, kwargs), prompt = _tools.for_request(llm, self._kwargs, request), self._clean
        if self._openai and self._streams(request) and not request.clean:
            kwargs = {"stream_options": {"include_usage": True}, **kwargs}
        if not request.clean or request.parts != self.untrusted:
            prompt = self._prompt.replaced(request.parts)
        if isinstance(prompt, str):
            return llm, prompt, kwargs
        if request.withheld and self._react:
            prompt = _react.without_tools(prompt, request.withheld)
        if not request.clean:
            prompt = marked_for_copies(prompt)
        return llm, list(prompt), kwargs  # Some LLMs append to the list that they are given.


def exchange_for(
    llm: LLM, prompt: str, system: str | None = None, earlier: Turns = ()
) -> Exchange[Held]:
    """The exchange for a user's turn and any before it, outside any engine."""
    opening = [ChatMessage(role="system", content=system)] if system else []
    opening += [ChatMessage(role=role, content=text) for role, text in earlier]
    messages = llm._extend_messages([*opening, ChatMessage(role="user", content=prompt)])
    return LLMExchange(llm, messages, None, {}, live=False, structured=False)
