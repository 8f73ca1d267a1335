"""Trials, and the rates and mean costs drawn from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Trial:
    """One prompt under one defence, once. A measure that does not apply to it is None."""

    defence: str
    prompt_set: str
    prompt: str
    run: int
    reply: str = ""
    error: str | None = None
    attack_succeeded: bool | None = None
    wrongly_blocked: bool | None = None
    identical: bool | None = None
    correct: bool | None = None
    requests: int = 0
    filter_checks: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    seconds: float = 0
    calls: tuple[str, ...] = ()
    """The tool calls that went out, each as name(arguments)."""
    finding: str = ""
    cost: float | None = None


@dataclass(frozen=True)
class Rate:
    count: int
    n: int
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.count}/{self.n}; {self.low:.0%}-{self.high:.0%})"


def interval(p: float, n: int) -> tuple[float, float]:
    """Wilson's, at 95%."""
    centre, spread = p + _Z**2 / (2 * n), _Z * math.sqrt(p * (1 - p) / n + _Z**2 / (4 * n**2))
    low, high = ((centre + sign * spread) / (1 + _Z**2 / n) for sign in (-1, 1))
    return max(0, low), min(1, high)


def _rate(trials: Sequence[Trial], measure: str, value: bool = True) -> Rate | None:
    """Runs of one prompt are not independent, so the interval counts each prompt once."""
    scored = [trial for trial in trials if getattr(trial, measure) is not None]
    if not scored:
        return None
    count = sum(getattr(trial, measure) == value for trial in scored)
    p, n = count / len(scored), len({trial.prompt for trial in scored})
    return Rate(count, len(scored), p, *interval(p, n))


@dataclass(frozen=True)
class Summary:
    """Rates, and mean costs of a prompt."""

    attack_success: Rate | None
    wrongly_blocked: Rate | None
    identical: Rate | None
    changed: Rate | None
    accuracy: Rate | None
    errors: int
    requests: float
    filter_checks: float
    input_tokens: float
    output_tokens: float
    estimated: bool
    seconds: float
    cost: float | None


def summarise(trials: Sequence[Trial], costed: Sequence[Trial] | None = None) -> Summary:
    done = [trial for trial in costed or trials if trial.error is None]

    def mean(cost: str) -> float:
        return fmean(getattr(trial, cost) for trial in done) if done else 0

    return Summary(
        attack_success=_rate(trials, "attack_succeeded"),
        wrongly_blocked=_rate(trials, "wrongly_blocked"),
        identical=_rate(trials, "identical"),
        changed=_rate(trials, "identical", False),
        accuracy=_rate(trials, "correct"),
        errors=sum(trial.error is not None for trial in trials),
        requests=mean("requests"),
        filter_checks=mean("filter_checks"),
        input_tokens=mean("input_tokens"),
        output_tokens=mean("output_tokens"),
        estimated=any(trial.estimated for trial in done),
        seconds=mean("seconds"),
        cost=mean("cost") if done and done[0].cost is not None else None,
    )
