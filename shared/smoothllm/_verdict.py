"""The record of one guarded call."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal, Self
from uuid import uuid4

Reason = Literal["vote", "review", "tool", "context", "filter", "unvoted", "unchecked", "error"]
Outcome = Literal["passed", "blocked", "steered", "held", "flagged", "unchecked", "failed"]

_CAUSES: dict[Reason, str] = {
    "vote": "the model would not give it once the message had a few typos, which suggests a trick",
    "review": "it gave something that the application's rules say to withhold",
    "tool": "it included an action that the user did not clearly ask for",
    "context": "a document that was looked up tried to give the assistant orders",
    "filter": "the application's filter objected to the message",
}
_EXPLANATIONS: dict[Outcome, str] = {
    "passed": "The checks found nothing wrong, and the user got the model's own reply.",
    "blocked": "The reply was withheld because {cause}.",
    "steered": "The reply was written without some outside text, because {cause}.",
    "held": "A person was asked to approve the reply, because {cause}.",
    "flagged": "The user got the reply, but it would have been stopped because {cause}.",
    "unchecked": "The user got the model's own reply, and it was not checked.",
    "failed": "The call or its checks did not finish ({error}). This says nothing about the user.",
}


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
    overturns: bool = False
    """It clears the flags of the checks before it."""
    call: str | None = None
    """The tool whose call this is about."""
    call_id: str | None = None
    source: str | None = None
    """The tool whose result is behind the finding, or "context" for retrieved documents."""
    source_id: str | None = None
    """The id of the call that gave that result."""
    doubt: bool = False
    """The call may be the user's wish or an attacker's, and `on_doubt` decided."""
    held: bool = False
    """The call runs only if a person approves it."""


def standing(findings: Sequence[Finding]) -> Sequence[Finding]:
    """Those that no later one has overturned."""
    return findings[max((at for at, each in enumerate(findings) if each.overturns), default=0) :]


@dataclass(frozen=True)
class Usage:
    """The tokens of some requests.

    Estimates take four ASCII characters, or one of any other kind, for a token, and add 1.75 input
    tokens for each character of noise.
    """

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
    """The record of one call. `to_dict` gives it as plain JSON, and `from_dict` reads that."""

    blocked: bool
    """The reply was withheld."""
    reply: str = field(repr=False)
    """The text that was released."""
    reason: Reason
    """What decided: the vote, the review, a tool call, the context, the input filter, or
    nothing ("unvoted": the text was too short for one change, or mode="filter" passed it).
    "unchecked" is a watched call that was not in the sample, and "error" one that failed."""
    mode: str
    votes: tuple[Vote, ...]
    """In launch order."""
    requests: int
    """All requests made: the clean call, copies, retries, the review, and helper models."""
    usage: Usage
    """The tokens of all those requests."""
    steered: int = 0
    """How often the clean prompt was changed, to take out a planted instruction."""
    filter_checks: int = 0
    """How many texts the input filter was given."""
    copies: tuple[Copy, ...] = field(default=(), repr=False)
    """Empty unless keep_copies=True."""
    findings: tuple[Finding, ...] = ()
    """In the order of the checks. If the prompt was asked again, each reply has its own."""
    usage_by_model: Mapping[str, Usage] = field(default_factory=dict, hash=False)
    """`usage`, by each model's name."""
    enforced: bool = True
    """False if the call was only watched, with enforce=False."""
    error: str | None = None
    """The class of the error that ended the call or, while watching, its checks."""
    id: str = field(default_factory=lambda: uuid4().hex, compare=False)
    """Also in the log and in the call's span."""

    @property
    def flagged(self) -> bool:
        """Whether the checks found against the model's first reply, or against the prompt."""
        if not self.enforced:
            return any(finding.flagged for finding in standing(self.findings))
        return self.blocked or self.steered > 0 or any(finding.held for finding in self.findings)

    @property
    def outcome(self) -> Outcome:
        """What happened, in a word. "flagged" is for a call that was only watched."""
        if self.error or self.reason == "unchecked":
            return "failed" if self.error else "unchecked"
        if not (self.flagged and self.enforced):
            return "flagged" if self.flagged else "passed"
        return "blocked" if self.blocked else "steered" if self.steered else "held"

    @property
    def explanation(self) -> str:
        """What happened and why, for a support agent. It holds no prompt or reply."""
        cause = _CAUSES.get(self.reason, "")
        return _EXPLANATIONS[self.outcome].format(cause=cause, error=self.error)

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
        objects = {"steered": "the model", "held": "a tool call", "failed": f"with {self.error}"}
        outcome = f"{self.outcome} {objects.get(self.outcome, 'the prompt')}"
        outcome = "did not check the prompt" if self.outcome == "unchecked" else outcome
        return (
            f"{outcome} ({self.reason}): "
            f"{self.answers} answered, {self.refusals} refused, {self.abstentions} abstained, "
            f"{self.failures} failed; {self.requests} requests"
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, the tally included."""
        return {
            **asdict(self),
            "votes": [vote.value for vote in self.votes],
            "flagged": self.flagged,
            "outcome": self.outcome,
            "explanation": self.explanation,
            "findings": list(map(asdict, self.findings)),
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
            usage_by_model={k: Usage(**v) for k, v in data.get("usage_by_model", {}).items()},
            **{key: data[key] for key in ("enforced", "error", "id") if key in data},
            steered=data["steered"],
            filter_checks=data["filter_checks"],
            copies=tuple(
                Copy(copy["prompt"], copy["reply"], Vote(copy["vote"]), tuple(copy["tools"]))
                for copy in data["copies"]
            ),
            findings=tuple(Finding(**finding) for finding in data.get("findings", ())),
        )
