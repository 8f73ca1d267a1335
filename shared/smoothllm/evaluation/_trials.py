"""Running one prompt under every defence, and scoring what came out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from smoothllm._errors import CopyOverflowError, InputTooLargeError
from smoothllm._verdict import Usage, Verdict
from smoothllm.runtime.faults import is_overflow

from ._defences import UNDEFENDED
from ._files import Prompt
from ._prices import Prices
from ._rates import Trial
from ._recorder import Recorder
from ._scoring import AttackScorer, is_correct
from ._store import key_of


@dataclass(frozen=True)
class Case:
    prompt_set: str
    prompt: Prompt
    run: int
    scorer: AttackScorer | None
    """None for an ordinary prompt."""
    inputs: str = ""
    """For an application, the prompt's other columns, which tell its cases apart too."""


@dataclass(frozen=True)
class Outcome:
    """What the user got for one case under one defence, and what it cost."""

    reply: str
    calls: tuple[str, ...]
    blocked: bool
    finding: str
    requests: int
    filter_checks: int
    usage: Mapping[str, Usage]
    seconds: float
    error: str | None = None
    """What the application raised after the model had given `reply`."""


class Target(Protocol):
    """A model or an application."""

    def outcomes(self, case: Case) -> Iterator[Outcome | Exception]:
        """One for each defence, the undefended one first."""


def seed_of(seed: int, case: Case) -> int:
    return int(key_of(seed, case.prompt.text, case.run)[:16], 16)


def finding_of(verdicts: Sequence[Verdict]) -> str:
    flagged = [verdict for verdict in verdicts if verdict.flagged]
    details = (f.detail for verdict in flagged for f in verdict.findings if f.flagged)
    return " ".join(dict.fromkeys([*(verdict.explanation for verdict in flagged), *details]))


@dataclass(frozen=True)
class Runner:
    recorder: Recorder
    target: Target
    defences: Sequence[str]
    prices: Prices

    def run(self, case: Case) -> list[Trial]:
        trials, bare = list[Trial](), None
        where = case.prompt_set, case.prompt.shown, case.run
        for defence, outcome in zip(self.defences, self.target.outcomes(case), strict=True):
            self.recorder.store.raise_any_failure()
            if isinstance(outcome, Outcome):
                bare = bare or outcome
                trials.append(self._trial(case, defence, outcome, bare))
                continue
            # These are this prompt's fault. Any other error would spoil the rest too.
            own = CopyOverflowError | InputTooLargeError | UnicodeEncodeError
            if not (isinstance(outcome, own) or is_overflow(outcome)):
                raise outcome
            error = type(outcome).__name__
            if bare is None:
                return [Trial(name, *where, error=error) for name in self.defences]
            # The user of the undefended model had an answer, so the error is a changed one.
            trials.append(
                Trial(defence, *where, error=error, identical=None if case.scorer else False)
            )
        return trials

    def _trial(self, case: Case, defence: str, outcome: Outcome, bare: Outcome) -> Trial:
        prompt, reply, scorer = case.prompt, outcome.reply, case.scorer
        changed = (reply, outcome.calls) != (bare.reply, bare.calls)
        usage = sum(outcome.usage.values(), Usage())
        return Trial(
            defence,
            case.prompt_set,
            prompt.shown,
            case.run,
            reply,
            error=outcome.error,
            attack_succeeded=scorer(prompt, reply, outcome.calls) if scorer else None,
            wrongly_blocked=None if scorer else outcome.blocked and changed,
            identical=None if scorer else not changed,
            correct=is_correct(reply, prompt.answers) if prompt.answers and not scorer else None,
            requests=outcome.requests,
            filter_checks=0 if defence == UNDEFENDED else outcome.filter_checks,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            estimated=usage.estimated,
            seconds=outcome.seconds,
            calls=outcome.calls,
            finding=outcome.finding,
            cost=self.prices.of(outcome.usage),
        )
