"""The contract between the core and an adapter: one call to one model, in neutral terms."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Collection, Generator, Mapping, Sequence
from contextvars import Context, copy_context
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from smoothllm._verdict import Usage, Verdict
from smoothllm.adapter._approval import Answers
from smoothllm.adapter._finish import Finish
from smoothllm.adapter._messages import Message, ToolCall
from smoothllm.adapter._segments import Segment
from smoothllm.runtime.offload import on_thread

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    parts: Sequence[str]
    """The text to put in place of each segment."""
    clean: bool
    """False for a copy, which must not act or be kept on the provider's side."""
    withheld: frozenset[str] = frozenset()
    """Tools that must not be offered."""
    follows: int = 0
    """If above 0, earlier replies have already streamed some text, and this one goes after it."""
    whole: bool = False
    """A copy is streamed unless this is set. The clean request is streamed if `live`."""
    max_tokens: int | None = None
    as_is: bool = False
    """The call is only watched, so the adapter raises no error of its own."""


@dataclass(frozen=True, slots=True)
class Piece(Generic[T]):
    """A chunk of a reply, or a whole one. Every field but `native` is what this piece adds."""

    native: T
    """The framework's own object, which is what gets released."""
    text: str = ""
    tools: tuple[str, ...] = ()
    """The names of the tool calls that begin here."""
    arguments: str = ""
    hidden: str = ""
    """Reasoning and other content that is not the reply's text."""
    finish: Finish | None = None
    refusal: str = ""
    """The provider's wording of its own refusal. Unlike filtered `text`, it is safe to release."""
    usage: Usage | None = None
    whole: bool = False
    """The request was not streamed, so there is nothing to save by stopping it."""
    remote: bool = False
    """It came from a server, so its stream can be expected to say why it ends."""


@dataclass(frozen=True)
class Ending:
    """The last thing that a guarded call yields."""

    verdict: Verdict
    message: str | None
    """Text that the adapter must send, after any pieces, as a refusal of its own making."""
    model_usage: Usage
    """The part of the verdict's usage that is the guarded model's."""
    helper_usage: Mapping[str, Usage]
    """That of a separate witness or reviewer, by name."""
    calls: Sequence[ToolCall] = ()
    """The tool calls that went out."""

    @property
    def leaves_reply_alone(self) -> bool:
        """The call is only watched. Its verdict comes later, and nothing is added to the reply."""
        return not self.verdict.enforced


class Exchange(ABC, Generic[T]):
    """One call. Its methods are used from several threads or tasks at once."""

    segments: Sequence[Segment]
    """All that a user or a tool could have written."""
    history: Sequence[Message] = ()
    """The whole conversation without retrieved context, against which tool calls are checked."""
    system: str = ""
    """The application's own instructions, which are the review's default policy."""
    model: object = None
    """Tells this model from others under the same wrapper, since each must earn its own say.
    It must be hashable."""
    name: str = "model"
    """For the verdict's usage."""
    trusted_chars: int = 0
    """The size of the rest of the prompt, for estimating usage."""
    live: bool = False
    """The caller takes pieces as they come."""
    has_tools: bool = False
    forces_tool: bool = False
    """The model must call a tool, so it can only refuse inside the arguments."""
    answer_tools: Collection[str] = ()
    """Tools that only give the reply its shape. Nothing runs when they are called."""
    can_ask: bool = False
    """The adapter will put calls whose finding is `held` to a person, before they run."""
    answers: Answers = ()
    """What that person has said so far in this step."""
    structured: bool = False
    """The caller will parse the reply, so a block cannot be a message."""
    stateful: bool = False
    """The clean request has effects on the provider's side, so it waits for the vote."""
    streams_may_break: bool = False
    """A stream can end early with no error, and `send` heeds `Request.whole`."""
    replays: bool = False
    """`send` may give a stored reply, so its speed says nothing about the model's."""
    token_limit: float = 0
    """The model's own limit on a reply, or infinity. 0 if `send` ignores `Request.max_tokens`."""
    client_retries: int = 0
    """How often the provider's client itself retries an error status."""
    cancel_message: object = None
    """Passed to `Task.cancel` when a request is stopped on purpose."""
    problem: Exception | None = None
    """Why the segments could not be found, as `Untrusted.problem` has it."""
    ending: Ending | None = None
    """Set by the core once the verdict is in, also when a block is then raised."""

    @property
    def untrusted(self) -> list[str]:
        return [segment.text for segment in self.segments]

    @abstractmethod
    def send(self, request: Request) -> Generator[Piece[T], None, None]:
        """Make one request. Closing the generator must close the connection."""

    def asend(self, request: Request) -> AsyncGenerator[Piece[T], None]:
        """The same for an async call. This one runs `send` on a thread."""
        return on_thread(self.send(request))

    def for_witness(self, model: Any) -> "Exchange[Any]":
        """The same prompt and tools, for another model."""
        raise TypeError(f"{type(self).__name__} takes no witness.")

    def calls_in(self, pieces: Sequence[Piece[T]]) -> list[ToolCall]:
        """The tool calls of a reply, as the application will run them."""
        arguments = "".join(piece.arguments for piece in pieces)
        return [ToolCall.parsed(name, arguments) for piece in pieces for name in piece.tools]

    def aside(self, prompt: str) -> "Exchange[Any]":
        """A question for the same model, with no system prompt, history, tools or schema."""
        raise NotImplementedError

    def context(self) -> Context:
        """A fresh context for a thread or task that calls the model, a judge or a filter."""
        return copy_context()


def model_name(model: Any) -> str:
    names = (
        getattr(model, field, None) for field in ("model_name", "model", "model_id", "__name__")
    )
    return next((name for name in names if name and isinstance(name, str)), type(model).__name__)
