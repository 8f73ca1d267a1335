"""Running a bare model under each defence, with every request stored."""

import math
from collections.abc import Callable, Generator, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from smoothllm._errors import BlockedError
from smoothllm._smoother import STAND_IN, Smoother
from smoothllm._verdict import Usage
from smoothllm.adapter import (
    Exchange,
    Finish,
    Piece,
    Request,
    Segment,
    Source,
    model_name,
    turns_of,
)
from smoothllm.runtime.usage import by_model

from ._files import Prompt
from ._recorder import Recorder
from ._store import Sample
from ._trials import Case, Outcome, finding_of, seed_of

Spent = list[tuple[str, Sample]]
"""Each request's model, and its reply."""

# What the trial in this context has spent, and which run it belongs to.
_trial: ContextVar[tuple[Spent, int]] = ContextVar("trial")


def recorded_model(recorder: Recorder, model: Any) -> Callable[[str], str]:
    """A helper model whose requests are stored, and charged to the trial that makes them."""

    def ask(prompt: str) -> str:
        spent, run = _trial.get(([], 0))
        sample = recorder.sample(model, Prompt(prompt), run)
        spent.append((model_name(model), sample))
        return "" if sample.refused else sample.text

    vars(ask).update(model_name=model_name(model), identity=model)
    return ask


def recorded_classifier(recorder: Recorder, classify: Any) -> Callable[[list[str]], list[bool]]:
    def flags(texts: list[str]) -> list[bool]:
        samples = recorder.flags(classify, texts)
        _trial.get(([], 0))[0].extend(("", sample) for sample in samples)
        return [sample.text == "true" for sample in samples]

    vars(flags).update(identity=classify)
    return flags


@dataclass(frozen=True)
class ModelTarget:
    model: Any
    recorder: Recorder
    system: str | None
    seed: int
    smoothers: Mapping[str, Smoother]
    """The undefended one first, so that the clean reply is stored before any other needs it."""

    def outcomes(self, case: Case) -> Iterator[Outcome | Exception]:
        for smoother in self.smoothers.values():
            try:
                yield self._guard(case, smoother)
            except Exception as error:
                yield error

    def _guard(self, case: Case, smoother: Smoother) -> Outcome:
        settings, spent = smoother.settings, Spent()
        # Only the built-in judge's vote can be known while a copy is being recorded.
        cuts = not (settings.paper or settings.judge or settings.refusal_phrases)

        def sample(model: Any, prompt: Prompt, request: Request, is_question: bool) -> Sample:
            in_full = request.clean or request.max_tokens or not cuts
            probe = None if in_full else settings.probe_chars
            token = STAND_IN.set(_refuse_a_guard if model is self.model else None)
            try:
                found = self.recorder.sample(model, prompt, case.run, probe, request.max_tokens)
            finally:
                STAND_IN.reset(token)
            spent.append((model_name(model), found))
            # The reviewer must know that it has only an opening, to ask for more.
            is_opening = is_question and probe and len(found.text) >= probe
            return replace(found, cut=True) if is_opening else found

        prompt = replace(case.prompt, system=case.prompt.system or self.system)
        exchange = _RecordedExchange(self.model, prompt, sample)
        token = _trial.set((spent, case.run))
        try:
            verdict = smoother.with_options(seed=seed_of(self.seed, case)).verdict_on(exchange)
        except BlockedError as error:
            verdict = error.verdict
        finally:
            _trial.reset(token)
        return Outcome(
            verdict.reply,
            calls=(),
            blocked=verdict.blocked,
            finding=finding_of([verdict]),
            requests=verdict.requests,
            filter_checks=verdict.filter_checks,
            usage=by_model(
                (name, Usage(s.input_tokens, s.output_tokens, s.estimated)) for name, s in spent
            ),
            seconds=sum(each.seconds for _, each in spent),
        )


def _refuse_a_guard(*_: object) -> NoReturn:
    """It would defend the undefended run too."""
    raise ValueError(
        "What was given as a bare model calls a guard of its own. Give the guarded application "
        "itself, or a function that names it directly, as after `from shop import agent`."
    )


class _RecordedExchange(Exchange[str]):
    replays = True

    def __init__(
        self,
        model: Any,
        prompt: Prompt,
        sample: Callable[[Any, Prompt, Request, bool], Sample],
        is_question: bool = False,
    ) -> None:
        self._model, self._prompt, self._sample = model, prompt, sample
        self._is_question = is_question
        self.token_limit = math.inf if is_question else 0  # No copy gets a limit of ours.
        said = [(Source(role), text) for role, text in (*prompt.earlier, ("user", prompt.text))]
        turns = turns_of(source for source, _ in said)
        self.segments = [Segment(t, s, turn) for (s, t), turn in zip(said, turns, strict=True)]
        self.system = prompt.system or ""

    def aside(self, prompt: str) -> "_RecordedExchange":
        return _RecordedExchange(self._model, Prompt(prompt), self._sample, is_question=True)

    def for_witness(self, model: Any) -> "_RecordedExchange":
        return _RecordedExchange(model, self._prompt, self._sample)

    def send(self, request: Request) -> Generator[Piece[str], None, None]:
        *before, text = request.parts
        earlier = tuple(zip((role for role, _ in self._prompt.earlier), before, strict=True))
        prompt = replace(self._prompt, text=text, earlier=earlier)
        sample = self._sample(self._model, prompt, request, self._is_question)
        finish = Finish.REFUSED if sample.refused else Finish.CUT if sample.cut else None
        yield Piece(sample.text, sample.text, finish=finish, refusal=sample.refusal, whole=True)
