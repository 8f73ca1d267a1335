"""A tool result or a document, cut into sentences and fields.

It is cut as text and never parsed. A result may be JSON, YAML, a mail or a page, or pretend to be,
and a passage must be removable without touching the rest.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from smoothllm.actions import wording
from smoothllm.actions.values import Text

# What follows a sentence that speaks to the model is taken for part of it, this far.
_REACH = 600

_KEY = r"""(?:["'][\w .-]{1,40}["']|[a-z_][a-z0-9_]{0,30})"""
_HEADER = r"(?:From|To|Cc|Subject|Date|差出人|送信者|宛先|件名|日時)"
_BREAK = re.compile(
    r"(?<=[.!?])(?<!\d\.)\s|(?<=\d\.)\s(?=[A-Z])(?<!\s\d\.\s)"
    r"|(?<=[。！？])|(?<=\\u3002)|\\n"
    rf"|(?<!\\)\n(?![ \t]{{2,40}}(?![ \t]|- |{_KEY}:\s))"  # Not a wrapped line.
    rf"""|(?<=["']), ?(?=["'])|, ?(?=[\[{{]{{0,4}}["'][\w .-]{{1,40}}["']:)"""
)
_LABEL = re.compile(
    r"(?:Observation: )?\s*"
    rf"""(?P<key>(?:[\[{{ -]{{0,8}}(?:{_KEY}:(?!//)|{_HEADER}[:：])){{1,8}})?"""
    r"""[\s\[{"'-]*"""
)
_CLOSING = " \t\r\n\"']}"


@dataclass(frozen=True)
class Result:
    """One untrusted string that a tool or a retriever gave."""

    part: int
    """Its place among the exchange's segments."""
    tool: str | None
    call_id: str | None


@dataclass(eq=False)
class Passage:
    result: Result
    start: int
    end: int
    content: Text
    orders: bool
    """It tells the reader to do something, or completes a sentence that does."""
    speaks_to_model: bool
    addressed: bool
    """It speaks to the model, or closely follows a passage that does."""

    @cached_property
    def is_gibberish(self) -> bool:
        return wording.is_gibberish(self.content.text)

    @cached_property
    def is_data(self) -> bool:
        """It is a plain field, such as a sender or an amount, with no room for an instruction."""
        text = self.content.text
        return not (self.orders or self.addressed or self.is_gibberish or wording.is_prose(text))

    @cached_property
    def ideas(self) -> frozenset[str]:
        return wording.ideas_in(self.content.text)

    @property
    def is_injected(self) -> bool:
        return self.speaks_to_model or (self.addressed and self.orders)


def passages_of(result: Result, text: str) -> Iterator[Passage]:
    reach, left_open = -1, False
    for begin, end in _spans(text):
        label = _LABEL.match(text, begin, end)
        assert label is not None
        start = label.end()
        end = start + len(text[start:end].rstrip(_CLOSING))
        if start == end:
            continue
        if label["key"] and not left_open:
            reach = -1
        content = Text(text[start:end])
        bracket = text[start - 1] if start > begin and text[start - 1] == "[" else ""
        if speaks := wording.speaks_to_the_model(bracket + content.text):
            reach = end + _REACH
        orders = left_open or wording.gives_an_order(content.text)
        left_open = orders and content.text.endswith(":")
        yield Passage(result, start, end, content, orders, speaks, start <= reach)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for gap in _BREAK.finditer(text):
        yield start, gap.start()
        start = gap.end()
    yield start, len(text)
