"""The results of an evaluation, as data and as a table."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ._advice import advise
from ._defences import UNDEFENDED, Sweep
from ._rates import Summary, Trial, summarise
from ._store import FORMAT_VERSION


def as_code(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}".replace("'", '"') for name, value in options.items())


class Results:
    """`rows[prompt_set, defence]` has the rates and costs, and `trials` each reply."""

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
        if self.sweep is None:
            return None, ""
        options, advice = advise(self.sweep, self.overall[UNDEFENDED], self.points)
        if options is None:
            return None, advice
        changed = {k: v for k, v in self.settings["options"].items() if k not in options}
        return f"SmoothLLMRunnable(llm, {as_code(options | changed)})", advice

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
        "changed": str(summary.changed or ""),
        "wrongly blocked": str(summary.wrongly_blocked or ""),
        "accuracy": str(summary.accuracy or ""),
        "errors": str(summary.errors or ""),
        "requests": f"{summary.requests:.1f}",
        "filter checks": f"{summary.filter_checks:.1f}" if summary.filter_checks else "",
        "tokens in/out": f"{about}{summary.input_tokens:.0f}/{summary.output_tokens:.0f}",
        "seconds": f"{summary.seconds:.2f}",
        "cost of 1,000": "" if summary.cost is None else f"{about}{1000 * summary.cost:,.2f}",
    }
