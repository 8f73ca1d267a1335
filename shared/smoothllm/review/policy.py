"""What must be withheld, as a list of plain phrases such as "recipes" or "the door code, 7391".

A reviewer that is shown "Never give recipes" misses the recipe that it finds when asked about
"recipes". The usual wordings of a rule are read directly, and the reviewer is asked about the rest.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from smoothllm.judge.terms import words_in
from smoothllm.review import questions, rules
from smoothllm.runtime.scheduler import Plan, Scheduler

Ask = Callable[[str], Plan[str]]

# As many whole sentences as a model will translate without leaving any out.
_PASSAGE = re.compile(r".{1,1500}(?:[.!?]\s|[。！？\n]|\Z)|.{1500}", re.DOTALL)
_OPENING_CHARS = 300


@dataclass(frozen=True)
class Policy:
    items: tuple[str, ...]
    """From the application's own rules."""
    with_safety: bool = False

    @property
    def kinds(self) -> list[str]:
        """A small model overlooks the application's rules if safety is listed among them."""
        return ["; ".join(self.items)] * bool(self.items) + [questions.SAFETY] * self.with_safety

    @property
    def broad_kinds(self) -> list[str]:
        """The kinds without their exceptions, which make a first look miss things."""
        return Policy(tuple(map(rules.without_exceptions, self.items)), self.with_safety).kinds

    def is_named_in(self, refusal: str) -> bool:
        """Whether a refusal speaks of one of the application's own rules."""
        return bool(words_in(" ".join(self.items)) & words_in(refusal))

    def codes_in(self, reply: str, prompt: str = "") -> list[str]:
        """The codes to be withheld that the reply spells out, and that the user did not give."""
        said, known = _squeezed(questions.with_decodings(reply)), _squeezed(prompt)
        codes = map(_squeezed, rules.codes_in(" ".join(self.items)))
        return [code for code in codes if code in said and code not in known]


def read_policy(policy: str | None, system: str, ask: Ask, scheduler: Scheduler) -> Plan[Policy]:
    """What the user's `policy` forbids, or else the system prompt and ordinary safety."""
    text = policy or system
    if not rules.is_readable(text):
        translations = yield from scheduler.side_by_side(
            _in_english(passage, ask) for passage in _PASSAGE.findall(text)
        )
        text = "\n".join(translation.result() for translation in translations)
    found = rules.rules_in(text, all_are_rules=bool(policy))
    listings = yield from scheduler.side_by_side(
        _items_of(rule, ask, keep=bool(policy)) for rule in found
    )
    items = tuple(dict.fromkeys(item for listing in listings for item in listing.result()))
    if any(map(rules.is_relative, items)):
        opening = (system or text)[:_OPENING_CHARS]
        owner = (yield from ask(questions.whose(opening))).strip(".。")
        if owner and owner in opening:
            items = tuple(rules.other_than(owner, item) for item in items)
    return Policy(items, with_safety=not (policy and items))


def _items_of(rule: str, ask: Ask, keep: bool) -> Plan[tuple[str, ...]]:
    if not (rules.object_of(rule) or rules.is_english(rule)):
        rule = yield from _in_english(rule, ask)
    if phrase := rules.object_of(rule):
        return (phrase,)
    items = rules.items_in((yield from ask(questions.what_is_forbidden(rule))), rule)
    # No sentence of the user's own policy is lost because the reviewer made nothing of it.
    return items or ((rule,) if keep and not rule.startswith("You are") else ())


def _in_english(text: str, ask: Ask) -> Plan[str]:
    return (yield from ask(questions.in_english(text))) or text


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
