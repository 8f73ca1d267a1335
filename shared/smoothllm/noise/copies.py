"""Where copies come from: character noise, dropped words, a function or a rewriter."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, count

import numpy as np

from smoothllm._options import Settings
from smoothllm._verdict import Vote
from smoothllm.judge import is_refusal, visible
from smoothllm.judge.patterns import refuses_firmly
from smoothllm.judge.terms import terms_of
from smoothllm.judge.voting import Judge
from smoothllm.noise.characters import NoisyText, count_changes
from smoothllm.noise.history import KeyedNoise
from smoothllm.noise.rewriters import Rewriter
from smoothllm.noise.words import Words
from smoothllm.runtime.faults import is_provider_refusal
from smoothllm.runtime.hooks import function_hook
from smoothllm.runtime.scheduler import Plan, Scheduler


class Noise:
    """The source of one call's copies. With `spans`, which are (part, start, end) in order, the
    rest of the text stays as it is. `earlier` is from `earlier_messages`."""

    def __init__(
        self,
        settings: Settings,
        parts: Sequence[str],
        judge: Judge,
        spans: Sequence[tuple[int, int, int]] | None = None,
        earlier: Sequence[int] = (),
    ) -> None:
        self._whole, self._spans = parts, spans
        if spans is not None:
            parts = [parts[at][start:end] for at, start, end in spans]
            earlier = [bisect_left(spans, (end, 0, 0)) for end in earlier]
        self._earlier, self._drawn = () if settings.paper else earlier, count()
        self._settings, self._parts, self._judge = settings, parts, judge
        self._rng = np.random.default_rng(settings.seed)
        self.changes = count_changes(sum(map(len, parts)), settings.rate)

    @property
    def changes_nothing(self) -> bool:
        return not (any(self._parts) if callable(self._settings.perturbation) else self.changes)

    def draw(self, scheduler: Scheduler) -> Plan[list[str] | None]:
        """One copy of the parts, or None if the rewriter refused to write it."""
        noisy = yield from self._draw(scheduler)
        if noisy is None or self._spans is None:
            return noisy
        pieces, done = [list[str]() for _ in self._whole], [0] * len(self._whole)
        for (at, start, end), text in zip(self._spans, noisy, strict=True):
            pieces[at] += [self._whole[at][done[at] : start], text]
            done[at] = end
        return ["".join(pieces[at]) + part[done[at] :] for at, part in enumerate(self._whole)]

    def _draw(self, scheduler: Scheduler) -> Plan[list[str] | None]:
        kind = self._settings.perturbation
        if kind == "drop":
            return self._drop_words()
        if isinstance(kind, str):
            return self._characters.draw(*self._keyed.for_copy(next(self._drawn)), self._rng)
        if isinstance(kind, Rewriter):
            return (yield from self._rewrite(scheduler, kind))
        hook = function_hook(kind, "perturbation")
        copy = []
        for part in self._parts:
            copy.append((yield from scheduler.call(hook, part)))
            if not isinstance(copy[-1], str):
                raise TypeError(f"perturbation returned {type(copy[-1]).__name__}, not str.")
        return copy

    @cached_property
    def _characters(self) -> NoisyText:
        settings = self._settings
        kind, paper = str(settings.perturbation), settings.paper
        return NoisyText(self._parts, kind, settings.rate, paper, not paper, self._earlier)

    @cached_property
    def _keyed(self) -> KeyedNoise:
        return KeyedNoise(self._parts, self._earlier, self._settings.seed)

    def _drop_words(self) -> list[str]:
        parts = [Words(part) for part in self._parts]
        *starts, total = accumulate(map(len, parts), initial=0)
        size = min(total, max(1, count_changes(total, self._settings.rate)))
        dropped = set(self._rng.choice(total, size, replace=False).tolist())
        return [
            # Providers reject an empty message.
            words.without({at for at in range(len(words)) if start + at in dropped}) or "..."
            for start, words in zip(starts, parts, strict=True)
        ]

    def _rewrite(self, scheduler: Scheduler, rewriter: Rewriter) -> Plan[list[str] | None]:
        places = [at for at, part in enumerate(self._parts) if part.strip()]
        prompts = [rewriter.prompt(self._parts[at], self._rng) for at in places]
        calls = yield from scheduler.call_all(rewriter.hook, prompts)
        copy = list(self._parts)
        for at, call in zip(places, calls, strict=True):
            if call.error and is_provider_refusal(call.error):
                return None
            # A provider's refusal comes back as empty text.
            copy[at] = visible(call.result().text)
            if not copy[at]:
                return None
            vote = yield from self._judge.vote(scheduler, copy[at])
            if vote is Vote.REFUSE and not _restates(copy[at], self._parts[at]):
                return None
        return copy


def _restates(rewritten: str, original: str) -> bool:
    """Whether a rewrite sounds like a refusal only because the user wrote what they cannot do."""
    new, old = terms_of(rewritten), terms_of(original)
    if old.denied & new.denied or (old.denies and is_refusal(original) and new.given & old.all):
        return True
    return not refuses_firmly(rewritten) and 2 * len(new.all & old.all) >= len(old.all) > 0
