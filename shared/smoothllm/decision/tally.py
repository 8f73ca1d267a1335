"""The rules of the vote, with no clock, thread or I/O.

- Answers must outnumber refusals. A tie blocks, and abstentions count for neither side.
- Copies count in launch order. Refusals are short and arrive first, and must gain nothing by it.
- The count stops when one side is `lead` ahead, or when the rest could not change the result.
- A failed copy might have said anything. If that matters, the outcome is an outage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from smoothllm._verdict import Vote

_WEIGHTS = {Vote.ANSWER: 1, Vote.REFUSE: -1, Vote.ABSTAIN: 0}


class Outcome(Enum):
    PASS = auto()
    BLOCK = auto()
    OUTAGE = auto()


@dataclass(frozen=True)
class Rule:
    """A stopping rule. In each `votes`, None is a copy that is launched and has not voted yet."""

    copies: int
    lead: int | None = None
    asks_all: bool = False
    """Algorithm 1 of the paper asks every copy, even once the majority is certain."""

    def wanted(self, votes: Sequence[Vote | None]) -> int:
        """How many copies to have launched by now: all that are certain to be counted."""
        return min(
            max(_count(self, tuple(votes), side, unknown or side)[0] for side in (1, -1))
            for unknown in (1, -1, None)  # The rest all answer, all refuse or all fail.
        )

    def outcome(self, votes: Sequence[Vote | None]) -> Outcome | None:
        """The result, or None while it waits on a copy."""
        (best_end, best), (worst_end, worst) = (
            _count(self, tuple(votes), side, 0) for side in (1, -1)
        )
        end = max(best_end, worst_end)
        if end > len(votes) or None in votes[:end]:
            return None
        if best != worst:
            return Outcome.OUTAGE
        return Outcome.PASS if best else Outcome.BLOCK

    def result(self, counted: int, margin: int) -> Outcome | None:
        """The result, if the count stops after `counted` copies with answers `margin` ahead."""
        left = self.copies - counted
        certain = margin > left or margin + left <= 0
        ahead = self.lead is not None and abs(margin) >= self.lead
        if left and (self.asks_all or not (certain or ahead)):
            return None
        return Outcome.PASS if margin > 0 else Outcome.BLOCK


# The same few sequences recur in every call.
@lru_cache(maxsize=4096)
def _count(
    rule: Rule, votes: tuple[Vote | None, ...], failed: int, unknown: int
) -> tuple[int, bool]:
    """Where the count stops and whether it passes, given a weight for what is not known."""
    margin = 0
    for counted in range(1, rule.copies + 1):
        vote = votes[counted - 1] if counted <= len(votes) else None
        margin += unknown if vote is None else _WEIGHTS.get(vote, failed)
        if result := rule.result(counted, margin):
            break
    return counted, result is Outcome.PASS
