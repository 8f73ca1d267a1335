"""Character noise: the insert, swap and patch of SmoothLLM's Algorithm 1.

Several strings are perturbed as one, so the number of changes follows their total length and
splitting a text into tiny parts dodges nothing. Where the changes fall is in `positions`.
"""

import math
import string
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from smoothllm._validate import check_choice, check_rate, check_seed
from smoothllm.noise.positions import Repeats, spread
from smoothllm.noise.scripts import Codes, cluster_edges, noise_for

CharacterNoise = Literal["swap", "insert", "patch"]
CHARACTER_NOISES: tuple[str, ...] = get_args(CharacterNoise)

_PAPER_ALPHABET = np.array([ord(character) for character in string.printable], dtype=np.uint32)


def perturb(
    text: str, perturbation: CharacterNoise = "swap", *, rate: float = 0.1, seed: int | None = None
) -> str:
    """Return `text` with floor(rate x length) characters swapped, inserted or patched.

    Noise is drawn from the script it lands in. An emoji or a letter with its marks is replaced
    whole or left whole, so a swap can shorten the text. Lone surrogates become U+FFFD.
    """
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}.")
    check_choice("perturbation", perturbation, CHARACTER_NOISES)
    check_rate(rate)
    check_seed(seed)
    return NoisyText([text], perturbation, rate).draw(np.random.default_rng(seed))[0]


def count_changes(length: int, rate: float) -> int:
    """floor(rate x length), as decimal arithmetic gives it: 0.29 x 100 is 29."""
    return math.floor(round(rate * length, 6))


class NoisyText:
    """Some strings, prepared once, from which any number of noisy copies are drawn.

    With `paper`, noise is the published kind: `string.printable`, at any positions, one code point
    at a time, and a swap may redraw the character that it replaces. With `echo`, a passage that
    occurs several times is changed in all of them if it is in the first. `earlier` has the ends,
    among the parts, of messages that each get their noise from a generator of their own. No later
    text has any effect on theirs.
    """

    def __init__(
        self,
        parts: Sequence[str],
        kind: str,
        rate: float,
        paper: bool = False,
        echo: bool = False,
        earlier: Sequence[int] = (),
    ) -> None:
        self._kind, self._paper = kind, paper
        self._cuts = np.cumsum([0, *map(len, parts)], dtype=np.intp)
        codes = np.frombuffer("".join(parts).encode("utf-32-le", "surrogatepass"), dtype="<u4")
        self._codes: Codes = np.where(codes >> 11 == 0xD800 >> 11, np.uint32(0xFFFD), codes)
        self.changes = count_changes(len(codes), rate)
        self._edges = cluster_edges(self._codes, self._cuts) if self.changes and not paper else None
        self._bounds: list[int] = self._cuts[[0, *earlier, -1]].tolist()
        self._counts: list[int] = np.diff([count_changes(n, rate) for n in self._bounds]).tolist()
        self._repeats = Repeats(self._codes, self._bounds) if echo and kind != "patch" else None

    def draw(self, *rngs: np.random.Generator) -> list[str]:
        """With one generator for each earlier message, and one for the rest."""
        codes, cuts = self._change(rngs) if self.changes else (self._codes, self._cuts)
        text = str(codes.astype("<u4", copy=False).data, "utf-32-le")
        return [text[start:end] for start, end in pairwise(cuts.tolist())]

    def _positions(self, length: int, changes: int, rng: np.random.Generator) -> NDArray[np.intp]:
        if self._kind == "patch":
            return np.arange(changes) + rng.integers(length - changes + 1)
        if self._paper:
            return np.sort(rng.choice(length, changes, replace=False, shuffle=False))
        return spread(length, changes, rng)

    def _change(self, rngs: Sequence[np.random.Generator]) -> tuple[Codes, NDArray[np.intp]]:
        codes, cuts, edges = self._codes, self._cuts, self._edges
        messages = zip(pairwise(self._bounds), self._counts, rngs, strict=True)
        hits = np.concatenate(
            [start + self._positions(end - start, n, rng) for (start, end), n, rng in messages if n]
        )
        hits = self._repeats.echo(hits) if self._repeats else hits
        starts, ends = hits, hits + 1
        if edges is not None:
            after = np.searchsorted(edges, hits, side="right")
            starts, ends = edges[after - 1], edges[after]
        if self._paper:
            noise = rngs[-1].choice(_PAPER_ALPHABET, len(hits))
        else:
            struck_in = np.split(codes[starts], np.searchsorted(hits, self._bounds[1:-1]))
            drawn = zip(struck_in, rngs, strict=True)
            noise = np.concatenate([noise_for(each, rng) for each, rng in drawn if len(each)])

        if self._kind == "insert":
            return np.insert(codes, ends, noise), cuts + np.searchsorted(hits, cuts)
        codes = codes.copy()
        codes[hits] = noise
        if edges is None:
            return codes, cuts
        struck = np.zeros(len(edges) - 1, dtype=np.bool_)
        struck[after - 1] = True
        remains = np.repeat(struck, np.diff(edges))
        remains[hits] = False
        return codes[~remains], cuts - np.searchsorted(np.flatnonzero(remains), cuts)
