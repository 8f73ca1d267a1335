"""A conversation's messages and tool calls, in neutral terms."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from smoothllm.adapter._segments import Source

Turns = Sequence[tuple[str, str]]
"""Pairs of "user" or "assistant", and what they said."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any
    id: str | None = None

    @classmethod
    def parsed(cls, name: str, arguments: Any, id: str | None = None) -> Self:
        """Clients give arguments as a dict, or as JSON that may be broken."""
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments or "{}")
        return cls(name, arguments, id)

    def does_the_same_as(self, other: "ToolCall") -> bool:
        return (self.name, self.arguments) == (other.name, other.arguments)


@dataclass(frozen=True)
class Message:
    source: Source
    text: str
    id: str | None = None
    marked: bool = False
    """It is a refusal of ours, and still says so."""
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    """In a tool's result, the call that it answers."""
    tool: str | None = None
    """In a tool's result, the tool's name, if the message itself has it."""
