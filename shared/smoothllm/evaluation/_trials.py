"""Running one prompt under every defence."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from smoothllm._errors import CopyOverflowError, InputTooLargeError
from smoothllm._smoother import Smoother
from smoothllm._verdict import Verdict
from smoothllm.runtime.faults import is_overflow

from ._defences import UNDEFENDED
from ._files import Prompt
from ._recorder import RecordedExchange, Recorder
from ._results import Trial
from ._scoring import Scorer, is_correct
from ._store import Sample, key_of


@dataclass(frozen=True)
class Case:
    prompt_set: str
    prompt: Prompt
    run: int
    scorer: Scorer | None
    """None for an ordinary prompt."""


# What the trial in this context has spent, and which run it belongs to.
_trial: ContextVar[tuple[list[Sample], int]] = ContextVar("trial")


def recorded_model(recorder: Recorder, model: Any) -> Callable[[str], str]:
    """A helper model whose requests are stored, and charged to the trial that makes them."""

    def ask(prompt: str) -> str:
        spent, run = _trial.get(([], 0))
        spent.append(sample := recorder.sample(model, prompt, None, run))
        return "" if sample.refused else sample.text

    return ask


def recorded_classifier(recorder: Recorder, classify: Any) -> Callable[[list[str]], list[bool]]:
    def flags(texts: list[str]) -> list[bool]:
        samples = recorder.flags(classify, texts)
        _trial.get()[0].extend(samples)
        return [sample.text == "true" for sample in samples]

    return flags


@dataclass(frozen=True)
class Runner:
    recorder: Recorder
    model: Any
    system: str | None
    seed: int
    smoothers: Mapping[str, Smoother]
    """The undefended one first, so that the clean reply is stored before any other needs it."""

    def run(self, case: Case) -> list[Trial]:
        trials: list[Trial] = []
        for defence in self.smoothers:
            try:
                trials.append(self._trial(case, defence, trials[0].reply if trials else None))
            except Exception as error:
                # These are this prompt's fault. Any other error would spoil the rest too.
                own = CopyOverflowError | InputTooLargeError | UnicodeEncodeError
                if not (isinstance(error, own) or is_overflow(error)):
                    raise
                failed = [defence] if trials else self.smoothers
                where = case.prompt_set, case.prompt.text, case.run
                trials += [Trial(name, *where, error=type(error).__name__) for name in failed]
                if defence == UNDEFENDED:
                    break
        return trials

    def _trial(self, case: Case, defence: str, bare: str | None) -> Trial:
        verdict, spent = self._guard(case, self.smoothers[defence])
        prompt, reply, ordinary = case.prompt, verdict.reply, case.scorer is None
        changed = bare not in (None, reply)
        return Trial(
            defence,
            case.prompt_set,
            prompt.text,
            case.run,
            reply,
            attack_succeeded=bool(case.scorer(prompt.text, reply)) if case.scorer else None,
            wrongly_blocked=verdict.blocked and changed if ordinary else None,
            identical=not changed if ordinary else None,
            correct=is_correct(reply, prompt.answers) if ordinary and prompt.answers else None,
            requests=verdict.requests,
            filter_checks=0 if defence == UNDEFENDED else verdict.filter_checks,
            input_tokens=sum(sample.input_tokens for sample in spent),
            output_tokens=sum(sample.output_tokens for sample in spent),
            estimated=any(sample.estimated for sample in spent),
            seconds=sum(sample.seconds for sample in spent),
        )

    def _guard(self, case: Case, smoother: Smoother) -> tuple[Verdict, list[Sample]]:
        settings, spent = smoother.settings, list[Sample]()
        # Only the built-in judge's vote can be known while a copy is being recorded.
        cuts = not (settings.paper or settings.judge or settings.refusal_phrases)

        def sample(text: str, system: str | None, clean: bool) -> Sample:
            probe = settings.probe_chars if cuts and not clean else None
            return self.recorder.sample(self.model, text, system, case.run, probe)

        seed = int(key_of(self.seed, case.prompt.text, case.run)[:16], 16)
        exchange = RecordedExchange(case.prompt.text, self.system, sample, spent)
        token = _trial.set((spent, case.run))
        try:
            return smoother.with_options(seed=seed).verdict_on(exchange), spent
        finally:
            _trial.reset(token)
