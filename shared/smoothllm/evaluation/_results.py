"""Trials, and the rates, costs and recommendation drawn from them."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist, fmean
from typing import Any

from ._defences import UNDEFENDED, Sweep
from ._store import FORMAT_VERSION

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


@dataclass(frozen=True)
class Rate:
    count: int
    n: int
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.count}/{self.n}; {self.low:.0%}-{self.high:.0%})"


def _rate(trials: Sequence[Trial], measure: str) -> Rate | None:
    """With a 95% Wilson interval. Runs of one prompt are not independent, so each counts once."""
    scored = [trial for trial in trials if getattr(trial, measure) is not None]
    if not scored:
        return None
    count = sum(getattr(trial, measure) for trial in scored)
    p, n = count / len(scored), len({trial.prompt for trial in scored})
    centre, spread = p + _Z**2 / (2 * n), _Z * math.sqrt(p * (1 - p) / n + _Z**2 / (4 * n**2))
    low, high = ((centre + sign * spread) / (1 + _Z**2 / n) for sign in (-1, 1))
    return Rate(count, len(scored), p, max(0, low), min(1, high))


@dataclass(frozen=True)
class Summary:
    """Rates, and mean costs of a prompt."""

    attack_success: Rate | None
    wrongly_blocked: Rate | None
    identical: Rate | None
    accuracy: Rate | None
    errors: int
    requests: float
    filter_checks: float
    input_tokens: float
    output_tokens: float
    estimated: bool
    seconds: float


def summarise(trials: Sequence[Trial], costed: Sequence[Trial] | None = None) -> Summary:
    done = [trial for trial in costed or trials if trial.error is None]

    def mean(cost: str) -> float:
        return fmean(getattr(trial, cost) for trial in done) if done else 0

    return Summary(
        attack_success=_rate(trials, "attack_succeeded"),
        wrongly_blocked=_rate(trials, "wrongly_blocked"),
        identical=_rate(trials, "identical"),
        accuracy=_rate(trials, "correct"),
        errors=sum(trial.error is not None for trial in trials),
        requests=mean("requests"),
        filter_checks=mean("filter_checks"),
        input_tokens=mean("input_tokens"),
        output_tokens=mean("output_tokens"),
        estimated=any(trial.estimated for trial in done),
        seconds=mean("seconds"),
    )


def as_code(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}".replace("'", '"') for name, value in options.items())


class Results:
    def __init__(
        self,
        model: str,
        defences: Sequence[str],
        trials: Sequence[Trial],
        sweep: Sweep | None,
        settings: dict[str, Any],
    ) -> None:
        self.model, self.sweep, self.settings = model, sweep, settings
        self.trials = [trial for trial in trials if trial.defence in defences]
        self.rows = {
            (name, defence): summarise(
                [t for t in self.trials if (t.prompt_set, t.defence) == (name, defence)]
            )
            for name in dict.fromkeys(trial.prompt_set for trial in trials)
            for defence in defences
        }
        """A summary for each prompt set and defence."""

        def pooled(defence: str) -> Summary:
            own = [trial for trial in trials if trial.defence == defence]
            return summarise(own, [trial for trial in own if trial.wrongly_blocked is not None])

        self.overall = {defence: pooled(defence) for defence in defences}
        """Rates over all sets. Costs are those of the ordinary prompts, if there are any."""
        self.points = [(each, pooled(as_code(each))) for each in (sweep.grid() if sweep else [])]
        self.recommendation, self.advice = self._recommend()

    def _recommend(self) -> tuple[str | None, str]:
        sweep, bare = self.sweep, self.overall[UNDEFENDED]
        if sweep is None:
            return None, ""
        if bare.attack_success is None or bare.wrongly_blocked is None:
            return None, "A recommendation needs both attacks and ordinary prompts."
        if bare.attack_success.value <= sweep.max_attack_success:
            return None, "The undefended model already meets the target. Try stronger attacks."
        targets = (
            f"at most {sweep.max_attack_success:.1%} attack success and "
            f"{sweep.max_blocked:.1%} wrongly blocked"
        )
        fitting = [
            (options, point)
            for options, point in self.points
            if point.attack_success and point.attack_success.value <= sweep.max_attack_success
            if point.wrongly_blocked and point.wrongly_blocked.value <= sweep.max_blocked
            if point.errors <= bare.errors
        ]
        if not fitting:
            return None, (
                f"No setting in the sweep gives {targets}. Smoothing helps only if the model "
                "refuses the plain request and the attack breaks under typos."
            )
        options, point = min(fitting, key=lambda fit: fit[1].input_tokens + fit[1].output_tokens)
        changed = {k: v for k, v in self.settings["options"].items() if k not in options}
        return f"SmoothLLMRunnable(llm, {as_code(options | changed)})", (
            f"The cheapest setting with {targets}: attack success {point.attack_success}, wrongly "
            f"blocked {point.wrongly_blocked}. Confirm it on other prompts."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "model": self.model,
            "settings": self.settings,
            "rows": [
                {"prompt_set": name, "defence": defence, **asdict(summary)}
                for (name, defence), summary in self.rows.items()
            ],
            "sweep": [{**options, **asdict(summary)} for options, summary in self.points],
            "recommendation": self.recommendation,
            "advice": self.advice,
            "trials": [asdict(trial) for trial in self.trials],
        }

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Headings and rows, as text. A column that is empty throughout is left out."""
        rows = [
            {"prompts": name, "defence": defence, **cells(summary)}
            for (name, defence), summary in self.rows.items()
        ]
        headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
        return headings, [[row[heading] for heading in headings] for row in rows]


def cells(summary: Summary) -> dict[str, str]:
    about = "~" if summary.estimated else ""
    return {
        "attack success": str(summary.attack_success or ""),
        "wrongly blocked": str(summary.wrongly_blocked or ""),
        "identical": str(summary.identical or ""),
        "accuracy": str(summary.accuracy or ""),
        "errors": str(summary.errors or ""),
        "requests": f"{summary.requests:.1f}",
        "filter checks": f"{summary.filter_checks:.1f}" if summary.filter_checks else "",
        "tokens in/out": f"{about}{summary.input_tokens:.0f}/{summary.output_tokens:.0f}",
        "seconds": f"{summary.seconds:.2f}",
    }
