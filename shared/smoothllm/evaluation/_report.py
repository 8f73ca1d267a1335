"""The self-contained HTML report."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ._defences import UNDEFENDED
from ._plots import plots
from ._results import Results, cells

_SWEEP_COLUMNS = ("attack success", "changed", "requests", "tokens in/out")


def write_report(results: Results, path: Path) -> None:
    loader = PackageLoader(__package__, ".")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    sweep = [
        [*map(str, options.values()), *(cells(summary)[name] for name in _SWEEP_COLUMNS)]
        for options, summary in results.points
    ]
    defended = [trial for trial in results.trials if trial.defence != UNDEFENDED]
    lists = {
        "Attacks that got through a defence": [t for t in defended if t.attack_succeeded],
        "Attacks that were stopped": [t for t in defended if t.attack_succeeded is False],
        "Attacks on the undefended model": [
            t for t in results.trials if t.defence == UNDEFENDED and t.attack_succeeded is not None
        ],
        "Prompts that could not be run": [trial for trial in results.trials if trial.error],
    }
    bare = {(t.prompt_set, t.prompt, t.run): t for t in results.trials if t.defence == UNDEFENDED}
    changed = {
        defence: [
            (bare[t.prompt_set, t.prompt, t.run], t)
            for t in defended
            if t.defence == defence and t.identical is False
        ]
        for defence in results.overall
    }
    page = pages.get_template("report.html").render(
        results=results,
        plots=list(plots(results)),
        sweep=(["perturbation", "rate", "copies", *_SWEEP_COLUMNS], sweep),
        lists=lists,
        changed=changed,
    )
    path.write_text(page, "utf-8", "replace")
