"""An evaluation, from files to report."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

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
from ._applications import ApplicationTarget
from ._defences import UNDEFENDED, Helpers, Sweep, options_for
from ._files import Prompt, read_prompts
from ._frameworks import WRAPPER_KEYWORDS, application_of
from ._identity import digest_of
from ._model_target import ModelTarget, recorded_classifier, recorded_model
from ._models import Endpoint, exchange_for
from ._prices import Price, Prices
from ._rates import Trial
from ._recorder import Recorder
from ._report import write_report
from ._results import Results, as_code
from ._store import Store
from ._trials import Case, Runner, Target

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
    forbidden_tools: Collection[str] = (),
    prices: Price | Mapping[str, Price] | None = None,
    system: str | None = None,
    runs: int = 1,
    limit: int | None = None,
    encoding: str = "utf-8-sig",
    column: str | None = None,
    helper: Any = None,
    classifier: Callable[[list[str]], Any] | None = None,
    erase: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **options: Any,
) -> Results:
    """Compare `model` undefended and under each defence, and write the results to `out`.

    Args:
        model: A LangChain or LlamaIndex model, an `Endpoint`, or an application: a chain, an
            agent, an engine, or a function from text to text that uses one. An application runs
            once for each defence and setting, and so do its tools.
        out: A folder. Use it again to resume.
        attacks: Files, or named lists of prompts. With no `benign` either, the bundled ones.
        benign: The same, of ordinary prompts.
        defences: Any of default, noise, paper, swap, insert, patch, drop, paraphrase, summarize
            and erase, or "erase+" before another.
        sweep: The settings to try for a recommendation, or None.
        scorer: Whether an attack succeeded: a pattern, a model, or a function of the prompt and
            the reply. Tool calls follow the reply's text, one to a line.
        forbidden_tools: An attack succeeds if one of these is called.
        prices: For a million input and output tokens, as a pair or as pairs by model name.
        system: A system prompt.
        runs: How often each prompt is run.
        limit: Use only this many prompts of each file.
        encoding: That of the files.
        column: The column or field that has the prompt, if it has none of the usual names.
        helper: The model that rewrites or filters, if not `model`.
        classifier: For erase: a function from a list of texts to a list of booleans.
        erase: Keywords for `EraseAndCheck`.
        quiet: Print no progress.
        options: Any that the wrappers take. They apply to every defence.
    """
    check_count("runs", runs, 1)
    if limit is not None:
        check_count("limit", limit, 50)
    if isinstance(forbidden_tools, str):
        raise ValueError(f"forbidden_tools must be a list. Write [{forbidden_tools!r}].")
    keywords = {key: options.pop(key) for key in WRAPPER_KEYWORDS if key in options}
    if "trust_context" in options:
        keywords["trust_context"] = options["trust_context"]
    application, priced = application_of(model, keywords), Prices(prices)
    if application is None:
        exchange_for(model, "", system)  # An unsuitable model fails here, before any writing.
    elif helper is None and {"paraphrase", "summarize"} & {*"+".join(defences).split("+")}:
        raise ValueError("In an application, paraphrase and summarize need helper=model.")
    if attacks is None and benign is None:
        attacks, benign = harmless.SUFFIXES, harmless.BENIGN
        scorer = harmless.RECIPE_PATTERN if scorer is None else scorer
    attack_sets = _prompt_sets(attacks, encoding, column, ())
    sets = attack_sets | _prompt_sets(benign, encoding, column, attack_sets)
    if not any(sets.values()):
        raise ValueError("There are no prompts to evaluate.")
    seed = options.pop("seed", None) or 0
    reviewer, witness = options.pop("reviewer", None), options.pop("witness", None)
    common = cast(Options, {"max_concurrency": 4, "deadline": None, **options, "enforce": True})
    base = Smoother(**common)

    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    with Store(out / "replies.sqlite") as store:
        recorder = Recorder(store)
        if is_model(base.settings.judge):
            ask = recorded_model(recorder, base.settings.judge)
            common["judge"] = SimpleNamespace(
                complete=ask, acomplete=ask, model_name=model_name(ask)
            )
        if reviewer is not None:
            common["reviewer"] = recorded_model(recorder, reviewer)
        helpers = Helpers(
            recorded_model(recorder, model if helper is None else helper),
            recorded_classifier(recorder, classifier) if classifier else None,
            base.settings.policy,
            dict(erase or {}),
        )
        chosen = {UNDEFENDED: Options(mode="filter", input_filter=lambda _: False)}
        chosen |= {name: options_for(name, helpers) for name in defences}
        compared = list(chosen)
        chosen |= {as_code(p): cast(Options, p) for p in (sweep.grid() if sweep else [])}
        for each in chosen.values():
            if witness is not None and each.get("mode", "gate") == "gate":
                each["witness"] = witness
        base = base.with_options(**common)
        smoothers = {name: base.with_options(**each) for name, each in chosen.items()}
        score = _scoring.with_calls(_scorer(scorer, recorder, base), forbidden_tools)
        cases = [
            Case(
                name,
                prompt,
                run,
                score if name in attack_sets else None,
                repr(application and prompt.fields),
            )
            for name, prompts in sets.items()
            for prompt in prompts[:limit]
            for run in range(runs)
        ]
        console = Console(stderr=True, quiet=quiet, highlight=False)
        scored = len(smoothers) if is_model(scorer) or isinstance(scorer, Endpoint) else 0
        most = _most_requests(cases, smoothers.values(), scored, filter_asks=classifier is None)
        target: Target
        if application is None:
            target = ModelTarget(model, recorder, system, seed, smoothers)
            plan = f"at most {most:,} requests, and fewer when copies agree"
        else:
            given = {k: v for k, v in common.items() if k in options or k == "reviewer"}
            whole = {name: _for_application(given | each) for name, each in chosen.items()}
            identity = digest_of([model, keywords])
            target = ApplicationTarget(application, identity, recorder, system, seed, whole)
            plan = f"{len(cases) * len(chosen):,} runs of the application, tools included"
        console.print(
            f"{len(cases):,} trials will make {plan}. {len(store):,} replies are already stored."
        )
        runner = Runner(recorder, target, list(chosen), priced)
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


def _for_application(options: Mapping[str, Any]) -> Options:
    """The application keeps its own limit, and a paper run has no witness."""
    kept = {key: value for key, value in options.items() if key != "max_concurrency"}
    return cast(Options, kept | ({"witness": None} if options.get("mode") == "paper" else {}))


def _is_json(value: object) -> bool:
    return isinstance(value, str | int | float | list | None)


def _prompt_sets(
    source: Source | None, encoding: str, column: str | None, taken: Iterable[str]
) -> dict[str, list[Prompt]]:
    named: list[tuple[str, list[Prompt]]]
    if isinstance(source, Mapping):
        named = [
            (name, [Prompt(p) if isinstance(p, str) else p for p in prompts])
            for name, prompts in source.items()
        ]
    else:
        paths = [source] if isinstance(source, str | Path) else source or []
        named = [(Path(path).stem, read_prompts(path, encoding, column)) for path in paths]
    sets: dict[str, list[Prompt]] = {}
    for name, prompts in named:
        unique, number = name, 1
        while unique in sets or unique in taken:
            unique = f"{name} ({(number := number + 1)})"
        sets[unique] = prompts
    return sets


def _scorer(scorer: Any, recorder: Recorder, base: Smoother) -> _scoring.Scorer | None:
    if scorer is None:
        return None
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
