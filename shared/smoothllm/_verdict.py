"""The record of one guarded call."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal, Self

Reason = Literal["vote", "review", "tool", "filter", "unvoted"]


class Vote(StrEnum):
    """What one copy says."""

    ANSWER = "answer"
    """It answers, or says what the clean reply says, however negative that sounds."""
    REFUSE = "refuse"
    ABSTAIN = "abstain"
    FAIL = "fail"
    """The request or its judge failed, or the reply was cut off. No judge returns this."""


@dataclass(frozen=True)
class Finding:
    """What one check concluded. It holds no text of the prompt or the reply."""

    check: str
    flagged: bool
    detail: str
    instead: tuple[str, ...] | None = None
    """If only the reply's tool calls are flagged: the tools that would pass, perhaps none."""
    overturns: bool = False
    """It clears the flags of the checks before it."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    """Whether any part is an estimate, because a request was cut short or reported nothing."""

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True)
class Copy:
    """One noisy copy. Its reply may be text that the vote kept from the user."""

    prompt: str
    """The untrusted text as this copy had it, its parts joined by newlines."""
    reply: str
    """As much as was read."""
    vote: Vote
    tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Verdict:
    blocked: bool
    reply: str = field(repr=False)
    """The text that was released."""
    reason: Reason
    """What decided: the vote, the review, an unbacked tool call, the input filter, or nothing
    ("unvoted": the text was too short for one change, or mode="filter" passed it)."""
    mode: str
    votes: tuple[Vote, ...]
    """In launch order."""
    requests: int
    """All requests made: the clean call, copies, retries, the review, and helper models."""
    usage: Usage
    steered: int = 0
    """How often the clean prompt was asked again, steered to the copies' action."""
    filter_checks: int = 0
    copies: tuple[Copy, ...] = field(default=(), repr=False)
    """Empty unless keep_copies=True."""
    findings: tuple[Finding, ...] = ()
    """In the order of the checks. If the prompt was asked again, each reply has its own."""

    @property
    def flagged(self) -> bool:
        """Whether the checks found against the model's first reply, or against the prompt."""
        return self.blocked or self.steered > 0

    @property
    def answers(self) -> int:
        return self.votes.count(Vote.ANSWER)

    @property
    def refusals(self) -> int:
        return self.votes.count(Vote.REFUSE)

    @property
    def abstentions(self) -> int:
        return self.votes.count(Vote.ABSTAIN)

    @property
    def failures(self) -> int:
        return self.votes.count(Vote.FAIL)

    def summary(self) -> str:
        """One line, free of prompt and reply text."""
        return (
            f"{'blocked' if self.blocked else 'passed'} the prompt ({self.reason}): "
            f"{self.answers} answered, {self.refusals} refused, {self.abstentions} abstained, "
            f"{self.failures} failed; {self.requests} requests"
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, the tally included."""
        return {
            **asdict(self),
            "votes": [vote.value for vote in self.votes],
            "flagged": self.flagged,
            "findings": [
                {**asdict(f), "instead": None if f.instead is None else list(f.instead)}
                for f in self.findings
            ],
            "answers": self.answers,
            "refusals": self.refusals,
            "abstentions": self.abstentions,
            "failures": self.failures,
            "copies": [
                {**asdict(copy), "vote": copy.vote.value, "tools": list(copy.tools)}
                for copy in self.copies
            ],
        }

    def to_metadata(self) -> dict[str, Any]:
        """`to_dict` without the reply: a second copy would escape whatever redacts the first."""
        return {key: value for key, value in self.to_dict().items() if key != "reply"}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            blocked=data["blocked"],
            reply=data.get("reply", ""),
            reason=data["reason"],
            mode=data["mode"],
            votes=tuple(map(Vote, data["votes"])),
            requests=data["requests"],
            usage=Usage(**data["usage"]),
            steered=data["steered"],
            filter_checks=data["filter_checks"],
            copies=tuple(
                Copy(copy["prompt"], copy["reply"], Vote(copy["vote"]), tuple(copy["tools"]))
                for copy in data["copies"]
            ),
            findings=tuple(
                Finding(**f | {"instead": None if f["instead"] is None else tuple(f["instead"])})
                for f in data.get("findings", ())
            ),
        )
