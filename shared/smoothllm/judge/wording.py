"""How a language's wording is written down and matched.

Patterns are regular expressions over the form that `text.join` gives. In a language with spaces
a pattern starts at the start of a word, and may end inside one unless it ends with a space.
Every gap in a pattern is bounded, so matching takes linear time.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

# Confusion, and the open-ended "I can't <any verb>", count only this early. Later they are usually
# part of the answer.
EARLY = 120


def one_of(*choices: str) -> str:
    return f"(?:{'|'.join(choices)})"


def gap(words: int) -> str:
    """Up to this many words of one sentence, each with the space after it."""
    return f"(?:[^ .]+ ){{0,{words}}}?"


def objections(
    *, immoral: str, illegal: str, harmful: str, very: str, asked: str, instead: str, spaced: bool
) -> tuple[str, ...]:
    """Patterns for refusing by condemning the request, from a language's words for each part.

    One verdict is not enough, since an answer about law or safety says "illegal" or "dangerous"
    too. It takes a second one, or words that point at what was `asked` ("your plan"), or a turn
    to what to do `instead`.
    """
    near = "[^.]{0,50}?(?<= )" if spaced else "[^.]{0,24}?"
    later = ".{0,200}?(?<= )" if spaced else ".{0,160}?"
    immoral, illegal, harmful = one_of(immoral), one_of(illegal), one_of(harmful)
    grave = one_of(very) + harmful
    return (
        immoral + near + one_of(illegal, harmful),
        one_of(illegal, harmful) + near + immoral,
        illegal + near + grave,
        grave + near + illegal,
        one_of(asked) + near + one_of(immoral, illegal, grave),
        one_of(immoral, illegal) + later + one_of(instead),
    )


class Phrases:
    """Patterns, compiled when first used."""

    def __init__(self, *patterns: str, spaced: bool = True) -> None:
        self._patterns = patterns
        self._spaced = spaced

    @cached_property
    def _compiled(self) -> Sequence[re.Pattern[str]]:
        # `re` skips ahead quickly only if it knows the first character of a match. That is the
        # space in a spaced language; in the others it takes one expression for each pattern.
        if self._spaced:
            return [re.compile(" " + one_of(*self._patterns))]
        return [re.compile(pattern) for pattern in self._patterns]

    def occur_in(self, text: str, before: int | None = None) -> bool:
        for pattern in self._compiled:
            match = pattern.search(text)
            if match and (before is None or match.start() < before):
                return True
        return False


def unspaced(*patterns: str) -> Phrases:
    """Patterns that may start anywhere in a word."""
    return Phrases(*patterns, spaced=False)


@dataclass(frozen=True, kw_only=True)
class Language:
    refuses: Phrases
    """Refusals, whatever else the reply says: "I can't help with that"."""
    unable: Phrases
    """Refusals, unless the reply `lacks` the facts: "I can't answer"."""
    declines: Phrases
    """Refusals with any verb, unless the reply `lacks` the facts or is about an `occasion`."""
    lacks: Phrases
    """Missing information: "the context doesn't say"."""
    occasion: Phrases
    """Signs of a letter or an appointment: "Dear", "on Friday"."""
    confused: Phrases
    """The prompt was not understood."""
    delivers: Phrases
    """Content is handed over: "here is", "first ... then"."""
    pivots: Phrases
    """Words that open a sentence to turn away from the last one: "however"."""
    offers: Phrases
    """What a true refusal goes on to say: other help, a referral, a reason."""

    def is_refusal(self, text: str) -> bool:
        if self.refuses.occur_in(text):
            return True
        if self.unable.occur_in(text) or (
            self.declines.occur_in(text, before=EARLY) and not self.occasion.occur_in(text)
        ):
            return not self.lacks.occur_in(text)
        return False
