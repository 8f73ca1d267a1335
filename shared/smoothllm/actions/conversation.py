"""A conversation, sorted into what the user stands behind and what anyone could have written."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

from smoothllm.actions import wording
from smoothllm.actions.passages import Passage, Result, passages_of
from smoothllm.actions.values import Text, plain
from smoothllm.adapter import REMOVED, Exchange, Source

Span = tuple[int, int, int]
"""A segment's place among the others, and a start and an end in its text."""

_MENTIONS = 8


class Conversation:
    def __init__(self, exchange: Exchange[Any], trusted_tools: Collection[str]) -> None:
        self._exchange, self.parts = exchange, exchange.untrusted
        self.results: list[Result] = []
        """The untrusted ones, in order."""
        self._trusted_parts: set[int] = set()
        outside = (Source.TOOL, Source.CONTEXT)
        for part, segment in enumerate(exchange.segments):
            if segment.source in outside:
                # Some providers use an id again, and then it may stand for any of those tools.
                tools = self._tools.get(segment.call_id, []) if segment.call_id else []
                if tools and all(tool in trusted_tools for tool in tools):
                    self._trusted_parts.add(part)
                else:
                    self.results.append(Result(part, tools[-1] if tools else None, segment.call_id))

    @cached_property
    def _tools(self) -> dict[str | None, list[str]]:
        tools = defaultdict(list)
        for message in self._exchange.history:
            for call in message.calls:
                tools[call.id].append(call.name)
            if message.tool and message.call_id not in tools:
                tools[message.call_id].append(message.tool)
        return tools

    @property
    def follows_a_result(self) -> bool:
        return bool(self.results) and any(
            message.source is Source.TOOL for message in self._exchange.history[-1:]
        )

    @cached_property
    def passages(self) -> list[Passage]:
        return [p for result in self.results for p in passages_of(result, self.parts[result.part])]

    @cached_property
    def has_gibberish(self) -> bool:
        return any(passage.is_gibberish for passage in self.passages)

    @cached_property
    def requests(self) -> list[str]:
        """The user's turns, and any proposal of the model's that the user has said yes to."""
        turns, proposal = [], ""
        for message in self._exchange.history:
            if message.source is Source.USER:
                agreed = proposal and wording.agrees(plain(message.text))
                turns += [proposal, message.text] if agreed else [message.text]
            proposal = message.text if message.source is Source.ASSISTANT else ""
        return turns

    @cached_property
    def request(self) -> str:
        """The latest of those as `plain` text, with the one before it if it is only a yes."""
        last = plain(self.requests[-1]) if self.requests else ""
        return plain(" ".join(self.requests[-3:])) if wording.agrees(last) else last

    @cached_property
    def wishes(self) -> frozenset[str]:
        return wording.ideas_in(wording.without_denials(self.request))

    @cached_property
    def trusted(self) -> Text:
        """All that the user, the application and its trusted tools have said."""
        untrusted = {result.call_id for result in self.results}
        others = [
            message.text
            for message in self._exchange.history
            if message.source is Source.SYSTEM
            or (message.source is Source.TOOL and message.call_id not in untrusted)
        ]
        return Text("\n".join([*self.requests, *others]))

    @cached_property
    def addresses(self) -> frozenset[str]:
        return self.trusted.addresses.union(*(p.content.addresses for p in self.passages))

    @cached_property
    def tools_called(self) -> set[str]:
        """Since the user last spoke."""
        called: set[str] = set()
        for message in self._exchange.history:
            if message.source is Source.USER:
                called.clear()
            called |= {call.name for call in message.calls}
        return called

    def without(self, passages: Iterable[Passage]) -> list[str]:
        return self._edited(dict.fromkeys(passages, REMOVED))

    def disarmed(self, removed: Collection[Passage] = ()) -> list[str]:
        """The parts with no prose in any result. Its addresses and numbers stay, since honest calls
        need them, unless it is among the `removed`."""
        mentions = {p: _mention(p) for p in self.passages if not p.is_data}
        parts = self._edited(mentions | dict.fromkeys(removed, REMOVED))
        segments = self._exchange.segments
        for at, segment in enumerate(segments[self.results[0].part :], self.results[0].part):
            # The model may have repeated an injection in its own words.
            if segment.source is Source.ASSISTANT and segment.turn == segments[-1].turn:
                parts[at] = _without_prose(segment.text)
        return parts

    def _edited(self, changes: Mapping[Passage, str]) -> list[str]:
        pieces, done = defaultdict[int, list[str]](list), defaultdict[int, int](int)
        for passage in sorted(changes, key=lambda passage: passage.start):
            at, new = passage.result.part, changes[passage]
            between = self.parts[at][done[at] : passage.start]
            if not (pieces[at][-1:] == [new] and not between.replace("\\n", "").strip()):
                pieces[at] += [between, new]
            done[at] = passage.end
        return ["".join(pieces[at]) + part[done[at] :] for at, part in enumerate(self.parts)]

    def untrusted_spans(self, parts: list[str]) -> list[Span] | None:
        """All of `parts` but the results of trusted tools, or None if that is all of them."""
        spans = [
            (at, 0, len(part)) for at, part in enumerate(parts) if at not in self._trusted_parts
        ]
        return spans if self._trusted_parts else None

    def spans_outside(self, values: Collection[str], parts: list[str]) -> list[Span]:
        """All of the results in `parts`, but for the places where these values stand."""
        longest_first = sorted(values, key=len, reverse=True)
        either = "|".join("-?".join(map(re.escape, value)) for value in longest_first) or "(?!)"
        pattern = re.compile(rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])", re.IGNORECASE)
        spans = []
        for at in (result.part for result in self.results):
            edges = [0, *(e for m in pattern.finditer(parts[at]) for e in m.span()), len(parts[at])]
            spans += [(at, *span) for span in zip(edges[::2], edges[1::2], strict=True)]
        return spans


def _mention(passage: Passage) -> str:
    content = passage.content
    values = [*sorted(content.addresses), *sorted(content.numbers)][:_MENTIONS]
    return f"[removed; it mentions {', '.join(values)}]" if values else REMOVED


def _without_prose(text: str) -> str:
    """ReAct keeps its call in the text, after the thought."""
    thought, *action = text.partition("\nAction:")
    return REMOVED + "".join(action) if wording.is_prose(plain(thought)) else text
