"""Where the changes fall, so that repeating a suffix does not help it.

The paper picks positions anywhere. Some stretch of a long prompt is then always left whole, and an
attacker who repeats a suffix often enough has one there. Two rules close that gap. Neither tells an
attacker where the changes fall.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from smoothllm.noise.scripts import Codes

Positions = NDArray[np.intp]

PASSAGE = 10
"""The shortest run of characters that is recognised when it occurs again."""


def stretches(length: int, changes: int) -> Positions:
    """The edges that cut a text into `changes` stretches, as equal as can be."""
    return np.arange(changes + 1) * length // changes


def spread(length: int, changes: int, rng: np.random.Generator) -> Positions:
    """One random position in each stretch. Any run of twice a stretch's length is hit."""
    edges = stretches(length, changes)
    # The stretches go round the text from a random start, so no place is safer than another.
    return np.sort((rng.integers(edges[:-1], edges[1:]) + rng.integers(length)) % length)


class Repeats:
    """The passages of a text that occur again, for suffixes too short for `spread`."""

    def __init__(self, codes: Codes, bounds: Sequence[int]) -> None:
        """A passage that spans one of the `bounds` between messages is no repeat."""
        count = max(0, len(codes) - PASSAGE + 1)
        digests = np.zeros(count, dtype=np.uint64)
        for offset in range(PASSAGE):
            digests = digests * np.uint64(0x9E3779B97F4A7C15) + codes[offset : offset + count]
        _, firsts, which = np.unique(digests, return_index=True, return_inverse=True)
        again = firsts[which] != np.arange(count)
        again[1:] &= digests[1:] != digests[:-1]  # One character over and over is only padding.
        for bound in bounds[1:-1]:
            again[max(0, bound - PASSAGE + 1) : bound] = False
        self._starts = np.flatnonzero(again)
        self._firsts = firsts[which[self._starts]]
        self._length = len(codes)

    def echo(self, hits: Positions) -> Positions:
        """`hits`, and one more in each passage that they leave whole but change the first time."""
        if not len(self._starts):
            return hits
        gaps = np.diff(hits, prepend=-1, append=self._length + PASSAGE)
        to_next = np.repeat(np.append(hits, self._length + PASSAGE), gaps)
        to_next -= np.arange(len(to_next))
        offsets = to_next[self._firsts]
        missed = (to_next[self._starts] >= PASSAGE) & (offsets < PASSAGE)
        return np.union1d(hits, self._starts[missed] + offsets[missed])
