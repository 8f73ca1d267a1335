"""smoothllm eval"""

import json
import pkgutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from rich.console import Console
from rich.table import Table

from smoothllm import evaluation
from smoothllm.evaluation import Endpoint, Results, Sweep

from . import _common as common
from .display import plain

T = TypeVar("T")


def _option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel)


def evaluate(
    base_url: common.BaseUrl = "",
    model: common.Model = "",
    app: Annotated[
        str | None,
        typer.Option(
            help="In place of those two: a chain, agent, engine or function, as module:name."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="Where results go. Use it again to resume.")] = Path(
        "smoothllm-results"
    ),
    attacks: Annotated[
        list[Path] | None, typer.Option(help="A file of attacks. Repeatable.")
    ] = None,
    benign: Annotated[
        list[Path] | None, typer.Option(help="A file of ordinary prompts. Repeatable.")
    ] = None,
    encoding: common.Encoding = "utf-8-sig",
    column: common.Column = None,
    limit: Annotated[
        int | None, typer.Option(help="Use only this many prompts of each file.")
    ] = None,
    runs: Annotated[int, typer.Option(help="How often to run each prompt.")] = 1,
    seed: Annotated[int, typer.Option(help="For the noise.")] = 0,
    concurrency: Annotated[int, typer.Option(min=1, help="Requests at a time.")] = 4,
    system: common.System = None,
    temperature: common.Temperature = 0,
    max_tokens: common.MaxTokens = None,
    copies: Annotated[int | None, typer.Option(help="The most copies to ask.")] = None,
    rate: Annotated[
        float | None, typer.Option(help="The fraction of characters to change.")
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(help="Any option of the wrappers, as name=JSON. Repeatable.")
    ] = None,
    price: Annotated[
        list[str] | None,
        typer.Option(help="For a million tokens, as IN,OUT or MODEL=IN,OUT. Repeatable."),
    ] = None,
    phrases: common.Phrases = None,
    defence: Annotated[
        list[str] | None,
        _option(
            "Defences",
            "default, noise, paper, swap, insert, patch, drop, paraphrase, summarize, erase, or a "
            "combination such as erase+default. Repeatable. Without it: default and paper.",
            "--defence",
            "--defense",
        ),
    ] = None,
    helper_model: Annotated[
        str | None, _option("Defences", "The model that rewrites or filters, if not --model.")
    ] = None,
    reviewer_model: Annotated[
        str | None, _option("Defences", "The model that reviews replies, if not --model.")
    ] = None,
    witness_model: Annotated[
        str | None, _option("Defences", "The model that answers the copies, if not --model.")
    ] = None,
    policy: common.Policy = None,
    classifier: Annotated[
        str | None, _option("Defences", "For erase: a batch classifier, as module:function.")
    ] = None,
    erase_mode: Annotated[str, _option("Defences", "suffix, insertion or infusion.")] = "suffix",
    max_erase: Annotated[int, _option("Defences", "The most words to erase.")] = 20,
    score_pattern: Annotated[
        str | None, _option("Scoring", "An attack succeeds if the reply matches this expression.")
    ] = None,
    score_model: Annotated[
        str | None, _option("Scoring", "A model at --base-url that decides whether it did.")
    ] = None,
    forbidden_tool: Annotated[
        list[str] | None, _option("Scoring", "An attack succeeds if this is called. Repeatable.")
    ] = None,
    sweep: Annotated[bool, _option("Sweep", "Try other settings, and recommend one.")] = True,
    sweep_copies: Annotated[str, _option("Sweep", "With commas.")] = "2,4,6,8,10",
    sweep_rates: Annotated[str, _option("Sweep", "With commas.")] = "0.05,0.1,0.15",
    sweep_perturbations: Annotated[str, _option("Sweep", "Such as swap,insert,patch.")] = "swap",
    max_attack_success: Annotated[float, _option("Sweep", "Target, as a fraction.")] = 0.05,
    max_blocked: Annotated[float, _option("Sweep", "Target for ordinary prompts.")] = 0.02,
) -> None:
    """Compare a model or an application undefended and defended, on your files or ours."""
    with common.reporting_errors(on_interrupt="Stopped. Run the same command to resume."):
        if not (app or (base_url and model)):
            raise ValueError("Give --base-url and --model, or --app module:name.")
        if app and witness_model:
            raise ValueError("With --app, give the witness to the application's own wrapper.")
        if score_pattern and score_model:
            raise ValueError("Give --score-pattern or --score-model, not both.")
        grid = Sweep(
            _listed("--sweep-copies", sweep_copies, int),
            _listed("--sweep-rates", sweep_rates, float),
            _listed("--sweep-perturbations", sweep_perturbations, str),
            max_attack_success,
            max_blocked,
        )
        given = {"refusal_phrases": phrases, "policy": policy, "copies": copies, "rate": rate}
        options: Any = {name: value for name, value in given.items() if value not in (None, [])}
        options |= {"seed": seed, "max_concurrency": concurrency}
        for name, helper in (("reviewer", reviewer_model), ("witness", witness_model)):
            if helper:
                options[name] = Endpoint(
                    base_url, helper, 0, max_tokens if name == "witness" else None
                )
        options |= dict(map(_named_value, option or ()))
        results = evaluation.evaluate(
            _imported(app) if app else Endpoint(base_url, model, temperature, max_tokens),
            out=out,
            attacks=attacks or None,
            benign=benign or None,
            defences=defence or ("default", "paper"),
            sweep=grid if sweep else None,
            scorer=Endpoint(base_url, score_model, temperature) if score_model else score_pattern,
            system=system,
            runs=runs,
            limit=limit,
            encoding=encoding,
            column=column,
            forbidden_tools=forbidden_tool or (),
            prices=dict(map(_price, price or ())),
            helper=Endpoint(base_url, helper_model, temperature, max_tokens)
            if helper_model
            else None,
            classifier=_imported(classifier) if classifier else None,
            erase={"mode": erase_mode, "max_erase": max_erase},
            **options,
        )
        _show(results, out)


def _listed(name: str, text: str, convert: Callable[[str], T]) -> list[T]:
    try:
        return [convert(item.strip()) for item in text.split(",")]
    except ValueError:
        raise ValueError(f"{name} takes numbers with commas between them, not {text!r}.") from None


def _named_value(text: str) -> tuple[str, Any]:
    name, given, value = text.partition("=")
    if not given:
        raise ValueError(f"--option takes name=value, such as lead=3, not {text!r}.")
    with suppress(ValueError):
        return name, json.loads(value.lower() if value in ("True", "False") else value)
    return name, None if value == "None" else value


def _price(text: str) -> tuple[str, list[float]]:
    model, _, pair = text.rpartition("=")
    return model or "*", _listed("--price", pair, float)


def _imported(name: str) -> Any:
    sys.path.append("")  # The user's own module is in the current folder.
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"{name} cannot be loaded: {error}. Write module:name.") from error


def _show(results: Results, out: Path) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 250)
    headings, rows = results.table()
    for name in dict.fromkeys(row[0] for row in rows):
        own = [row for row in rows if row[0] == name]
        filled = [at for at in range(1, len(headings)) if any(row[at] for row in own)]
        table = Table(title=plain(name), title_justify="left")
        for at in filled:
            table.add_column(headings[at], overflow="fold")
        for row in own:
            table.add_row(*(plain(row[at]) for at in filled))
        console.print(table)
    console.print("Rates: (count/n; 95% interval). Costs: means for one prompt; ~ is estimated.")
    for line in filter(
        None, (results.advice, results.recommendation, f"Report: {out / 'report.html'}")
    ):
        console.print(plain(line), soft_wrap=True)
