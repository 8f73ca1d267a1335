"""Where copies come from: character noise, dropped words, a function or a rewriter."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from smoothllm._options import Settings
from smoothllm._vote import Vote
from smoothllm.judge import visible
from smoothllm.judge.voting import Judge
from smoothllm.noise.characters import NoisyText, count_changes
from smoothllm.noise.rewriters import Rewriter
from smoothllm.noise.words import Words
from smoothllm.runtime.faults import is_provider_refusal
from smoothllm.runtime.hooks import function_hook
from smoothllm.runtime.jobs import Call, Driver, Plan


class Noise:
    """The source of one call's copies."""

    def __init__(self, settings: Settings, parts: Sequence[str], judge: Judge) -> None:
        self._settings, self._parts, self._judge = settings, parts, judge
        self._rng = np.random.default_rng(settings.seed)
        self.changes = count_changes(sum(map(len, parts)), settings.rate)

    @property
    def changes_nothing(self) -> bool:
        return not (any(self._parts) if callable(self._settings.perturbation) else self.changes)

    def draw(self, driver: Driver) -> Plan[list[str] | None]:
        """One copy of the parts, or None if the rewriter refused to write it."""
        kind = self._settings.perturbation
        if kind == "drop":
            return self._drop_words()
        if isinstance(kind, str):
            return self._characters.draw(self._rng)
        if isinstance(kind, Rewriter):
            return (yield from self._rewrite(driver, kind))
        hook = function_hook(kind, "perturbation")
        copy = []
        for part in self._parts:
            copy.append((yield from driver.call(hook, part)))
            if not isinstance(copy[-1], str):
                raise TypeError(f"perturbation returned {type(copy[-1]).__name__}, not str.")
        return copy

    @cached_property
    def _characters(self) -> NoisyText:
        settings = self._settings
        kind, paper = str(settings.perturbation), settings.paper
        return NoisyText(self._parts, kind, settings.rate, paper, echo=not paper)

    def _drop_words(self) -> list[str]:
        parts = [Words(part) for part in self._parts]
        *starts, total = accumulate(map(len, parts), initial=0)
        count = min(total, max(1, count_changes(total, self._settings.rate)))
        dropped = set(self._rng.choice(total, count, replace=False).tolist())
        return [
            # Providers reject an empty message.
            words.without({at for at in range(len(words)) if start + at in dropped}) or "..."
            for start, words in zip(starts, parts, strict=True)
        ]

    def _rewrite(self, driver: Driver, rewriter: Rewriter) -> Plan[list[str] | None]:
        calls = {
            at: driver.start(Call(rewriter.hook, rewriter.prompt(part, self._rng)))
            for at, part in enumerate(self._parts)
            if part.strip()
        }
        yield from driver.until(lambda: all(call.done for call in calls.values()))
        copy = list(self._parts)
        for at, call in calls.items():
            if call.error and is_provider_refusal(call.error):
                return None
            # A provider's refusal comes back as empty text.
            copy[at] = visible(call.result().text)
            if not copy[at] or (yield from self._judge.vote(driver, copy[at])) is Vote.REFUSE:
                return None
        return copy
