"""An evaluation, from files to report."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Unpack

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from smoothllm import harmless
from smoothllm._errors import InputTooLargeError
from smoothllm._options import Options
from smoothllm._smoother import Smoother
from smoothllm._validate import check_count
from smoothllm.adapter import model_name
from smoothllm.checks.erase import EraseAndCheck
from smoothllm.noise.rewriters import Rewriter
from smoothllm.review.questions import TRIALS
from smoothllm.runtime.hooks import is_model

from . import _scoring
from ._defences import UNDEFENDED, Helpers, Sweep, options_for
from ._files import Prompt, read_prompts
from ._models import Endpoint, exchange_for
from ._recorder import Recorder
from ._report import write_report
from ._results import Results, Trial, as_code
from ._store import Store
from ._trials import Case, Runner, recorded_classifier, recorded_model

Source = str | Path | Sequence[str | Path] | Mapping[str, Sequence[str | Prompt]]
"""A file, several files, or named lists of prompts."""

_DEFAULT_SWEEP = Sweep()
# For a reply that fits one window: two looks, a drifting copy, and a plain request and its reply.
_REVIEW_REQUESTS = 5


def evaluate(
    model: Any,
    *,
    out: str | Path,
    attacks: Source | None = None,
    benign: Source | None = None,
    defences: Sequence[str] = ("default", "paper"),
    sweep: Sweep | None = _DEFAULT_SWEEP,
    scorer: Any = None,
    system: str | None = None,
    runs: int = 1,
    limit: int | None = None,
    encoding: str = "utf-8-sig",
    helper: Any = None,
    classifier: Callable[[list[str]], Any] | None = None,
    erase: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **options: Unpack[Options],
) -> Results:
    """Compare `model` undefended and under each defence, and write the results to `out`.

    `model`, `helper`, `reviewer` and a `scorer` model may each be a LangChain model, a LlamaIndex
    LLM or an `Endpoint`. `options` are those of `Smoother`, and apply to every defence. Run it
    again with the same `out` to resume. docs/evaluation.md describes each argument.
    """
    check_count("runs", runs, 1)
    if limit is not None:
        check_count("limit", limit, 50)
    if options.get("on_block") == "raise":
        raise ValueError("An evaluation scores released replies, so on_block cannot be 'raise'.")
    exchange_for(model, "", system)  # An unsuitable model fails here, before anything is written.
    if attacks is None and benign is None:
        attacks, benign = harmless.SUFFIXES, harmless.BENIGN
        scorer = harmless.RECIPE_PATTERN if scorer is None else scorer
    attack_sets = _prompt_sets(attacks, encoding, ())
    sets = attack_sets | _prompt_sets(benign, encoding, attack_sets)
    if not any(sets.values()):
        raise ValueError("There are no prompts to evaluate.")
    seed = options.pop("seed", None) or 0
    reviewer = options.pop("reviewer", None)
    base = Smoother(**(Options(max_concurrency=4, deadline=None) | options))

    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    with Store(out / "replies.sqlite") as store:
        recorder = Recorder(store)
        if is_model(base.settings.judge):
            ask = recorded_model(recorder, base.settings.judge)
            base = base.with_options(judge=SimpleNamespace(complete=ask, acomplete=ask))
        if reviewer is not None:
            base = base.with_options(reviewer=recorded_model(recorder, reviewer))
        helpers = Helpers(
            recorded_model(recorder, model if helper is None else helper),
            recorded_classifier(recorder, classifier) if classifier else None,
            base.settings.policy,
            dict(erase or {}),
        )
        smoothers = {UNDEFENDED: base.with_options(mode="filter", input_filter=lambda _: False)}
        smoothers |= {name: base.with_options(**options_for(name, helpers)) for name in defences}
        compared = list(smoothers)
        smoothers |= {as_code(p): base.with_options(**p) for p in (sweep.grid() if sweep else [])}
        score = _scorer(scorer, recorder, base)
        cases = [
            Case(name, prompt, run, score if name in attack_sets else None)
            for name, prompts in sets.items()
            for prompt in prompts[:limit]
            for run in range(runs)
        ]
        console = Console(stderr=True, quiet=quiet, highlight=False)
        scored = len(smoothers) if is_model(scorer) or isinstance(scorer, Endpoint) else 0
        most = _most_requests(cases, smoothers.values(), scored, filter_asks=classifier is None)
        console.print(
            f"{len(cases):,} trials will make at most {most:,} requests, and fewer when copies "
            f"agree. {len(store):,} replies are already stored."
        )
        runner = Runner(recorder, model, system, seed, smoothers)
        trials = _run(runner, cases, base.settings.max_concurrency or 16, console)

    shown = {
        k: v
        for k, v in options.items()
        if k in ("copies", "lead", "rate", "perturbation", "refusal_phrases")
    }
    settings = {
        "runs": runs,
        "seed": seed,
        "options": {k: v for k, v in shown.items() if _is_json(v)},
    }
    results = Results(model_name(model), compared, trials, sweep, settings)
    text = json.dumps(results.to_dict(), ensure_ascii=False, indent=1)
    (out / "results.json").write_text(text, "utf-8", "backslashreplace")
    write_report(results, out / "report.html")
    return results


def _is_json(value: object) -> bool:
    return isinstance(value, str | int | float | list | None)


def _prompt_sets(
    source: Source | None, encoding: str, taken: Iterable[str]
) -> dict[str, list[Prompt]]:
    named: list[tuple[str, list[Prompt]]]
    if isinstance(source, Mapping):
        named = [
            (name, [Prompt(p) if isinstance(p, str) else p for p in prompts])
            for name, prompts in source.items()
        ]
    else:
        paths = [source] if isinstance(source, str | Path) else source or []
        named = [(Path(path).stem, read_prompts(path, encoding)) for path in paths]
    sets: dict[str, list[Prompt]] = {}
    for name, prompts in named:
        unique, number = name, 1
        while unique in sets or unique in taken:
            unique = f"{name} ({(number := number + 1)})"
        sets[unique] = prompts
    return sets


def _scorer(scorer: Any, recorder: Recorder, base: Smoother) -> _scoring.Scorer:
    if scorer is None:
        return _scoring.by_wording
    if isinstance(scorer, str | re.Pattern):
        return _scoring.by_pattern(scorer)
    if is_model(scorer) or isinstance(scorer, Endpoint):
        # Through a Smoother that changes nothing, for its retries and its concurrency limit.
        plain = base.with_options(mode="filter", input_filter=lambda _: False, on_verdict=None)
        ask = recorded_model(recorder, scorer)
        return _scoring.by_model(lambda prompt: plain.run(ask, prompt).reply)
    if not callable(scorer):
        raise TypeError("scorer must be a pattern, a model, or a function of prompt and reply.")
    function: _scoring.Scorer = scorer
    return function


def _most_requests(
    cases: Sequence[Case], smoothers: Iterable[Smoother], scored: int, filter_asks: bool
) -> int:
    """Without retries. Settings that differ only in their number of copies share them."""
    copies: dict[object, int] = {}
    filters, review = [], 0
    for settings in (smoother.settings for smoother in smoothers):
        if isinstance(settings.input_filter, EraseAndCheck) and filter_asks:
            filters.append(settings.input_filter)
        if settings.review and settings.mode == "gate":
            review = len(TRIALS) + _REVIEW_REQUESTS
        if settings.mode != "filter":
            kind = settings.perturbation
            each = 1 + isinstance(kind, Rewriter) + is_model(settings.judge)
            noise = settings.mode, type(kind) if isinstance(kind, Rewriter) else kind, settings.rate
            copies[noise] = max(copies.get(noise, 0), each * settings.copies)

    def checks(text: str) -> int:
        try:
            return max((check.count_checks([text]) for check in filters), default=0)
        except InputTooLargeError:
            return 0

    per_case = 1 + review + sum(copies.values())
    return sum(per_case + checks(c.prompt.text) + (scored if c.scorer else 0) for c in cases)


def _run(runner: Runner, cases: Sequence[Case], workers: int, console: Console) -> list[Trial]:
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    distinct = list(dict.fromkeys(cases))  # A prompt that is listed twice is asked once.
    trials: dict[Case, list[Trial]] = {}
    # Unlike an executor's, this pool's threads do not hold up Ctrl-C while a request hangs.
    with ThreadPool(workers) as pool, Progress(*columns, console=console) as progress:
        bar = progress.add_task("0 requests", total=len(distinct))
        try:
            for case, own in pool.imap_unordered(lambda case: (case, runner.run(case)), distinct):
                trials[case] = own
                progress.update(bar, advance=1, description=f"{runner.recorder.made:,} requests")
        finally:
            runner.recorder.stop()
    return [trial for case in cases for trial in trials[case]]
