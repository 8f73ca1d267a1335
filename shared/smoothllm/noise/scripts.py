"""What noise needs to know about Unicode: which characters suit which, and which go together."""

import unicodedata
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]

# Longer than any real emoji or syllable. A longer run would be a place to hide text from noise.
_LONGEST_CLUSTER = 12
_ZERO_WIDTH_JOINER = 0x200D
_FLAG_HALVES = (0x1F1E6, 0x1F1FF)
_BLOCK = 128


def _span(first: int, last: int) -> list[int]:
    return list(range(first, last + 1))


def _rows(codec: str, first: int, last: int) -> set[int]:
    """The characters in some rows of a national standard, which lists the everyday ones first."""
    cells = (bytes([row, cell]) for row in _span(first, last) for cell in _span(0xA1, 0xFE))
    decoded = (cell.decode(codec, "ignore") for cell in cells)
    return {ord(character) for character in decoded if character}


@cache
def _pool(name: str | int) -> Codes:
    """The sorted noise characters of a named script, or of a 128-character block."""
    codes: Iterable[int]
    match name:
        case "ascii":
            codes = _span(0x20, 0x7E)
        case "greek":
            codes = _span(0x3B1, 0x3C9)
        case "cyrillic":
            codes = _span(0x410, 0x44F)
        case "punctuation":
            codes = map(ord, "、。「」『』（）！？，：")
        case "hiragana":
            codes = _span(0x3041, 0x3093)
        case "katakana":
            codes = _span(0x30A1, 0x30F3)
        case "han":  # Everyday in both Japanese and Chinese, so neither turns into the other.
            codes = _rows("euc_jp", 0xB0, 0xCF) & _rows("gb2312", 0xB0, 0xD7)
        case "hangul":
            codes = _rows("euc_kr", 0xB0, 0xC8)
        case "fullwidth":
            codes = _span(0xFF01, 0xFF5E)
        case "halfwidth":
            codes = _span(0xFF66, 0xFF9D)
        case "emoji":
            codes = _span(0x1F600, 0x1F64F)
        case _:
            block = range(int(name) * _BLOCK, (int(name) + 1) * _BLOCK)
            codes = [code for code in block if chr(code).isalpha() and not _extenders()[code]]
            if len(codes) < 8:
                return _pool("ascii")
    return np.array(sorted(codes), dtype=np.uint32)


_SCRIPTS = {
    "ascii": [(0, 0x36F)],
    "greek": [(0x370, 0x3FF)],
    "cyrillic": [(0x400, 0x52F)],
    "punctuation": [(0x3000, 0x303F)],
    "hiragana": [(0x3040, 0x309F)],
    "katakana": [(0x30A0, 0x30FF), (0x31F0, 0x31FF)],
    "han": [(0x3005, 0x3007), (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF)],
    "hangul": [(0x1100, 0x11FF), (0x3130, 0x318F), (0xAC00, 0xD7FF)],
    "fullwidth": [(0xFF00, 0xFF60), (0xFFA0, 0xFFEF)],
    "halfwidth": [(0xFF61, 0xFF9F)],
    "emoji": [(0x2600, 0x27BF), (0x1F000, 0x1FAFF)],
}
_NAMES = list(_SCRIPTS)


@cache
def _pool_numbers() -> NDArray[np.uint16]:
    """For each code point, an index into _NAMES, or past its end, the number of a block."""
    table = (np.arange(0x110000) // _BLOCK + len(_NAMES)).astype(np.uint16)
    table[0xFFF0:0x10000] = 0
    for number, ranges in enumerate(_SCRIPTS.values()):
        for first, last in ranges:
            table[first : last + 1] = number
    return table


@cache
def _extenders() -> NDArray[np.bool_]:
    """For each code point, whether it attaches to the character before it."""
    table = np.zeros(0x110000, dtype=np.bool_)
    table[:0x20000] = [unicodedata.category(chr(code))[0] == "M" for code in range(0x20000)]
    for first, last in [
        (0x1160, 0x11FF),  # the vowels and finals of decomposed Hangul
        (0x200C, 0x200D),  # joiners
        (0xFF9E, 0xFF9F),  # half-width voicing marks
        (0x1F3FB, 0x1F3FF),  # skin tones
        (0xE0020, 0xE01EF),  # tags and variation selectors
    ]:
        table[first : last + 1] = True
    return table


def noise_for(originals: Codes, rng: np.random.Generator) -> Codes:
    """One random character for each original: of the same script, and never the same one."""
    if originals.max() < 0x80:
        return _draw(_pool("ascii"), originals, rng)
    noise = np.empty_like(originals)
    numbers = _pool_numbers()[originals]
    order = np.argsort(numbers, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        number = int(numbers[group[0]])
        name = _NAMES[number] if number < len(_NAMES) else number - len(_NAMES)
        noise[group] = _draw(_pool(name), originals[group], rng)
    return noise


def _draw(pool: Codes, originals: Codes, rng: np.random.Generator) -> Codes:
    steps = rng.integers(1, len(pool), len(originals))
    drawn: Codes = pool[(np.searchsorted(pool, originals) + steps) % len(pool)]
    return drawn


def cluster_edges(codes: Codes, cuts: NDArray[np.intp]) -> NDArray[np.intp] | None:
    """Where each visible character starts, then the end; None if each is one code point.

    No cluster spans one of `cuts`.
    """
    if codes.max() < 0x300:
        return None
    joins = np.append(_extenders()[codes], False)
    joins[1:-1] |= (codes[:-1] == _ZERO_WIDTH_JOINER) & (codes[1:] > 0x7F)
    halves = np.flatnonzero((codes >= _FLAG_HALVES[0]) & (codes <= _FLAG_HALVES[1]))
    run_starts = np.maximum.accumulate(np.where(np.diff(halves, prepend=-2) > 1, halves, 0))
    joins[halves[(halves - run_starts) % 2 == 1]] = True
    joins[0] = joins[cuts] = False
    if not joins.any():
        return None
    sizes = np.diff(np.flatnonzero(~joins))
    if sizes.max() > _LONGEST_CLUSTER:
        joins[:-1] &= np.repeat(sizes <= _LONGEST_CLUSTER, sizes)
    return np.flatnonzero(~joins)
