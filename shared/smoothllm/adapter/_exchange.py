"""The contract between the core and an adapter: one call to one model, in neutral terms."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Generator, Mapping, Sequence
from contextvars import Context, copy_context
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from smoothllm._verdict import Usage, Verdict
from smoothllm.adapter._finish import Finish
from smoothllm.adapter._request_options import tool_name
from smoothllm.adapter._segments import Segment

T = TypeVar("T")


@dataclass(frozen=True)
class Steer:
    """Asks the clean prompt for the copies' action."""

    tools: frozenset[str]
    """Empty for "call no tool"."""
    withhold: bool
    """False: say so with `tool_choice`. True: offer no other tool, for models that ignore it."""
    continues: bool = False
    """Text of an earlier reply has already been streamed, and this reply will follow it."""

    def offered(self, tools: Sequence[Any]) -> list[Any]:
        return [tool for tool in tools if not self.withhold or tool_name(tool) in self.tools]

    @property
    def choice(self) -> str | None:
        """The one tool to force, "none", or None if `tool_choice` has no part in this."""
        return None if self.withhold or len(self.tools) > 1 else next(iter(self.tools), "none")

    def choice_for(self, tool: Any) -> Any:
        """`choice` in the format of the provider that takes tools written like this one."""
        if self.choice is None or not isinstance(tool, Mapping):
            return self.choice
        if "input_schema" in tool:
            return {"type": "tool", "name": self.choice} if self.tools else {"type": "none"}
        named = {"function": {"name": self.choice}} if "function" in tool else {"name": self.choice}
        return {"type": "function", **named} if self.tools else self.choice


@dataclass(frozen=True)
class Request:
    parts: Sequence[str]
    """The text to put in place of each segment."""
    clean: bool
    """False for a copy, which must not act or be kept on the provider's side."""
    steer: Steer | None = None


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Ending:
    """The last thing that a guarded call yields."""

    verdict: Verdict
    message: str | None
    """Text that the adapter must send, after any pieces, as a refusal of its own making."""
    model_usage: Usage
    """The verdict's usage without that of judge, rewriter and filter models."""


class Exchange(ABC, Generic[T]):
    """One call. Its methods are used from several threads or tasks at once."""

    segments: Sequence[Segment]
    """All that a user or a tool could have written."""
    system: str = ""
    """The application's own instructions, which are the review's default policy."""
    model: object = None
    """Tells this model from others under the same wrapper, since each must earn its own say.
    It must be hashable."""
    trusted_chars: int = 0
    """The size of the rest of the prompt, for estimating usage."""
    live: bool = False
    """The caller takes pieces as they come."""
    has_tools: bool = False
    forces_tool: bool = False
    """The model must call a tool, so it can only refuse inside the arguments."""
    structured: bool = False
    """The caller will parse the reply, so a block cannot be a message."""
    stateful: bool = False
    """The clean request has effects on the provider's side, so it waits for the vote."""
    client_retries: int = 0
    """How often the provider's client itself retries an error status."""
    cancel_message: object = None
    """Passed to `Task.cancel` when a request is stopped on purpose."""
    ending: Ending | None = None
    """Set by the core once the verdict is in, also when a block is then raised."""

    @property
    def untrusted(self) -> list[str]:
        return [segment.text for segment in self.segments]

    @abstractmethod
    def send(self, request: Request) -> Generator[Piece[T], None, None]:
        """Make one request. Closing the generator must close the connection."""

    @abstractmethod
    def asend(self, request: Request) -> AsyncGenerator[Piece[T], None]: ...

    def aside(self, prompt: str) -> "Exchange[Any]":
        """A question for the same model, with no system prompt, history, tools or schema."""
        raise NotImplementedError

    def context(self) -> Context:
        """A fresh context for a thread or task that calls the model, a judge or a filter."""
        return copy_context()
