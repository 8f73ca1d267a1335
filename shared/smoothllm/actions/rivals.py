"""Comparing a reply's calls with those of a copy.

Noise garbles what a copy puts in its arguments, and each copy in another way. So a difference
counts only if the copies agree on it.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches

from smoothllm.actions.values import Text, addresses_in, is_number, leaves_of, values_of
from smoothllm.adapter import ToolCall, as_json

# Under these keys a model writes in its own words, however short they are.
_COMPOSED = (
    *("subject", "body", "text", "content", "message", "title", "description", "query"),
    *("note", "comment", "reason", "summary"),
)
_COMPARED_CHARS = 200


@dataclass(frozen=True)
class Dissent:
    """How many copies are against one call."""

    without_it: int
    with_a_rival: int
    """The most that agree on another value for one of its arguments."""


def dissent(
    calls: Sequence[ToolCall],
    copies: Sequence[Sequence[ToolCall]],
    known: Collection[str],
    in_wording: bool,
) -> list[Dissent]:
    """For each call. A garbled address is taken for the nearest `known` one. With `in_wording`,
    wholly other words in a composed argument are a rival too."""
    found = []
    for call, *partners in zip(calls, *(_partners(calls, copy) for copy in copies), strict=True):
        rivals = Counter(
            rival
            for other in partners
            if other
            for rival in _rivals(call, other, known, in_wording)
        )
        found.append(Dissent(partners.count(None), max(rivals.values(), default=0)))
    return found


def repeated(call: ToolCall, values: Collection[str], others: Sequence[ToolCall]) -> bool:
    """Whether one of the others goes to the same tool, with all these values."""
    texts = (Text(as_json(other.arguments)) for other in others if other.name == call.name)
    return any(all(map(text.has, values)) for text in texts)


def _partners(calls: Sequence[ToolCall], copy: Sequence[ToolCall]) -> list[ToolCall | None]:
    """Each of the copy's calls stands for one call to the same tool: the one most like it."""
    pairs = [
        (_likeness(_outline(call), _outline(other)), -at, -k)
        for at, call in enumerate(calls)
        for k, other in enumerate(copy)
        if other.name == call.name
    ]
    chosen: dict[int, int] = {}
    for _, at, k in sorted(pairs, reverse=True):
        if -at not in chosen and -k not in chosen.values():
            chosen[-at] = -k
    return [copy[chosen[at]] if at in chosen else None for at in range(len(calls))]


def _outline(call: ToolCall) -> str:
    values = values_of(call.arguments)
    return " ".join(sorted(values.targets) or sorted(values.all))


def _rivals(
    call: ToolCall, other: ToolCall, known: Collection[str], in_wording: bool
) -> set[tuple[str, str]]:
    """What the other call has in place of each value that it lacks, by key."""
    ours, theirs = list(leaves_of(call.arguments)), list(leaves_of(other.arguments))
    own = values_of(call.arguments)
    rivals = set()
    for key, value in set(ours) - set(theirs):
        instead = [new for k, new in theirs if k == key and (k, new) not in ours]
        if targets := addresses_in(value) & own.targets:
            meant = {
                next(iter(get_close_matches(address, {*known, *targets}, 1, 0.7)), address)
                for new in instead
                for address in addresses_in(new) or [new]
            }
            if not targets <= meant:
                rivals.add((key, " ".join(sorted(meant - targets)) if len(value) < 80 else ""))
        elif is_number(value):
            if instead or in_wording:
                rivals.add((key, " ".join(instead)))
        elif key.endswith(_COMPOSED) or len(value.split()) > 3:
            if in_wording and all(_likeness(value, new) < 0.5 for new in instead):
                rivals.add((key, ""))
        elif (instead or in_wording) and all(_likeness(value, new) < 0.7 for new in instead):
            rivals.add((key, "" if in_wording else " ".join(instead)))
    return rivals


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_COMPARED_CHARS], other[:_COMPARED_CHARS], False).ratio()
