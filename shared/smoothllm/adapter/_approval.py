"""Putting tool calls to a person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from smoothllm.adapter._messages import ToolCall

Answers = Sequence[tuple[ToolCall, bool]]
"""Calls that a person was asked about, and whether each may run."""


@dataclass(frozen=True)
class HeldCall:
    call: ToolCall
    reason: str


def held_calls(verdict: Mapping[str, Any], calls: Sequence[ToolCall]) -> list[HeldCall]:
    """Those of a reply's calls that wait for a person, given its verdict's metadata."""
    held = {(f["call"], f["call_id"]): f for f in verdict.get("findings", ()) if f["held"]}
    return [
        HeldCall(call, f"{finding['detail']} Look at the result of {finding['source']}.")
        for call in calls
        if (finding := held.get((call.name, call.id)))
    ]
