"""One call to the wrapped model, as the core's Exchange."""

from collections.abc import AsyncGenerator, Callable, Collection, Generator, Mapping, Sequence
from contextlib import aclosing, closing
from contextvars import Context
from dataclasses import replace
from functools import partial
from typing import Any, cast

from langchain_core import exceptions
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    convert_to_messages,
)
from langchain_core.runnables import Runnable, RunnableConfig

from smoothllm.adapter import (
    Exchange,
    Piece,
    Request,
    Source,
    ToolCall,
    Turns,
    Untrusted,
    model_name,
)

from . import _replies
from ._callbacks import child_config, child_context
from ._inner import AnyRunnable, Leaf, leaves, replace_leaves
from ._prompts import ROLES, Sources, calls_of, described
from ._sender import Sender, has_async, is_whole
from ._tools import Setup

_MODEL_KEYS = ("model", "model_name", "model_id", "deployment_name")


class ChatExchange(Exchange[AIMessage]):
    # Where LangChain has this class, tracers do not show the request as failed.
    cancel_message = getattr(exceptions, "ExpectedCancellation", str)("SmoothLLM has read enough")

    def __init__(
        self,
        llm: AnyRunnable,
        messages: list[BaseMessage],
        untrusted: Callable[[Collection[str]], Untrusted[list[BaseMessage]]],
        kwargs: Mapping[str, Any],
        config: RunnableConfig,
        *,
        live: bool,
        plain_text: bool,
    ) -> None:
        """`untrusted` finds the segments of `messages`, given the names of the tools on offer."""
        self._llm, self.messages = llm, messages
        self._kwargs, self._config, self._plain_text = kwargs, config, plain_text
        found = leaves(llm, config)
        for leaf in found:  # LangChain keeps this on a model, and else makes it for each twin.
            getattr(leaf.model, "_serialized", None)
        setups = [Setup.of(leaf, kwargs) for leaf in found]
        options, self._setup = [setup.options for setup in setups], setups[0]
        self._prompt = untrusted(setups[0].tool_names)
        self.segments, self.live = self._prompt.segments, live
        self.problem = self._prompt.problem
        all_chars = sum(len(message.text) for message in messages) + len(str(options[0].tools))
        self.trusted_chars = max(0, all_chars - sum(map(len, self.untrusted)))
        self.history = list(map(described, self._prompt.without_context() or messages))
        self.system = "\n".join(m.text for m in self.history if m.source is Source.SYSTEM)
        self.answer_tools = setups[0].answer_tools
        self.model = type(setups[0].model), *(str(options[0].get(key)) for key in _MODEL_KEYS)
        self.name, self.token_limit = model_name(setups[0].model), options[0].token_limit
        self._has_async = any(has_async(leaf.model) for leaf in found)
        self.streams_may_break = options[0].get("require_finish_signal") is not False
        self._remote = options[0].is_remote
        client = getattr(setups[0].model, "root_client", setups[0].model)
        self.client_retries = getattr(client, "max_retries", 0) or 0
        self.has_tools = any(each.has_tools for each in options)
        self.forces_tool = any(each.forced for each in options)
        self.stateful = any(each.stateful for each in options)
        # An agent that is owed a tool call would answer a text refusal by asking again for ever.
        owed_a_call = self.forces_tool and "langgraph_node" in config["metadata"]
        self.structured = owed_a_call or any(setup.structured for setup in setups)
        retried = any(leaf.retried for leaf in found)  # `stream` skips with_retry.
        self._can_stream = not retried and all(each.has_one_choice for each in options)
        self.seen: list[AIMessage] = []
        """Every piece of any request that carried usage or the model's name."""

    def calls_in(self, pieces: Sequence[Piece[AIMessage]]) -> list[ToolCall]:
        return calls_of(_replies.assemble([piece.native for piece in pieces]))

    def aside(self, prompt: str) -> "ChatExchange":
        def plain(leaf: Leaf) -> AnyRunnable:
            setup = Setup(leaf.model, {**leaf.kwargs, **self._kwargs}).for_asides()
            model: AnyRunnable = setup.model.bind(**setup.kwargs)
            return model

        llm = replace_leaves(self._llm, self._config, plain)
        return _one_turn(llm, prompt, None, {**self._config, "run_name": "SmoothLLM review"})

    def for_witness(self, model: Any) -> "ChatExchange":
        if not isinstance(model, Runnable):
            raise TypeError(f"witness must be a LangChain model, not {type(model).__name__}.")
        return ChatExchange(
            model,
            self.messages,
            lambda _: self._prompt,
            self._setup.for_any_model,
            self._config,
            live=self.live,
            plain_text=self._plain_text,
        )

    def context(self) -> Context:
        return child_context(self._config)

    def send(self, request: Request) -> Generator[Piece[AIMessage], None, None]:
        sender, messages, config = self._prepare(request)
        if not self._streams(request):
            yield self._piece(request, sender.invoke(messages, config), whole=True)
            return
        with closing(cast(Generator[Any, None, None], sender.stream(messages, config))) as chunks:
            for chunk in chunks:
                yield self._piece(request, chunk, is_whole(chunk))

    def asend(self, request: Request) -> AsyncGenerator[Piece[AIMessage], None]:
        return self._asend(request) if self._has_async else super().asend(request)

    async def _asend(self, request: Request) -> AsyncGenerator[Piece[AIMessage], None]:
        sender, messages, config = self._prepare(request)
        if not self._streams(request):
            yield self._piece(request, await sender.ainvoke(messages, config), whole=True)
            return
        chunks = cast(AsyncGenerator[Any, None], sender.astream(messages, config))
        async with aclosing(chunks):
            async for chunk in chunks:
                yield self._piece(request, chunk, is_whole(chunk))

    def _streams(self, request: Request) -> bool:
        return self.live if request.clean else self._can_stream and not request.whole

    def _prepare(self, request: Request) -> tuple[AnyRunnable, list[BaseMessage], RunnableConfig]:
        def sender(leaf: Leaf) -> Sender:
            setup = Setup.of(leaf, self._kwargs)
            if request.withheld:
                setup = setup.withholding(request.withheld)
            if request.max_tokens:
                setup = setup.capped(request.max_tokens)
            return Sender(setup if request.clean else setup.for_copies(), self._plain_text, request)

        untouched = request.clean and request.parts == self.untrusted
        messages = self.messages if untouched else self._prompt.replaced(request.parts)
        name = "SmoothLLM clean" if request.clean else "SmoothLLM copy"
        config: RunnableConfig = {"run_name": name, **self._config}
        return replace_leaves(self._llm, self._config, sender), messages, config

    def _piece(self, request: Request, output: Any, whole: bool) -> Piece[AIMessage]:
        message = _replies.as_message(output)
        if message.usage_metadata or "model_name" in message.response_metadata:
            self.seen.append(message)
        piece = _replies.read(message, whole, self._remote)
        if request.follows:
            return replace(piece, native=_replies.following(message, request.follows))
        return piece


def exchange_for(
    llm: AnyRunnable, prompt: str, system: str | None = None, earlier: Turns = ()
) -> Exchange[AIMessage]:
    """The exchange for a user's turn and any before it, outside any chain."""
    return _one_turn(llm, prompt, system, child_config({}, [], None), earlier)


def _one_turn(
    llm: AnyRunnable, prompt: str, system: str | None, config: RunnableConfig, earlier: Turns = ()
) -> ChatExchange:
    messages: list[BaseMessage] = [
        *([SystemMessage(system)] if system else []),
        *convert_to_messages(earlier),
        HumanMessage(prompt),
    ]
    untrusted = partial(Sources(ROLES).in_messages, messages)
    return ChatExchange(
        llm, messages, untrusted, {}, config, live=False, plain_text=len(messages) == 1
    )
