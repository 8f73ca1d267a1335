"""Words, for erasing and dropping: runs between spaces, or characters where a script has none."""

import re
from collections.abc import Collection

_UNSPACED = (
    "\u0e00-\u0eff\u0f00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar, Khmer
    "\u3001-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U000323af"
)
_WORD = re.compile(rf"([{_UNSPACED}]|[^\s{_UNSPACED}]+)")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match


class Words:
    def __init__(self, text: str) -> None:
        split = _WORD.split(text)
        self._gaps, self._words = split[::2], split[1::2]

    def __len__(self) -> int:
        return len(self._words)

    def without(self, erased: Collection[int]) -> str:
        """The text with these words gone, spaced as if they had never been written."""
        out: list[str] = []
        previous = -1
        for at, word in enumerate(self._words):
            if at in erased:
                continue
            if at == previous + 1:
                out.append(self._gaps[at])
            elif previous >= 0:
                out.append(self._bridge(previous, at))
            out.append(word)
            previous = at
        if previous == len(self._words) - 1:
            out.append(self._gaps[-1])
        return "".join(out)

    def _bridge(self, left: int, right: int) -> str:
        gap = max(self._gaps[left + 1], self._gaps[right], key=lambda g: (g.count("\n"), len(g)))
        unspaced = [bool(_IS_UNSPACED(self._words[at])) for at in (left, right)]
        if "\n" in gap:
            return gap
        if any(unspaced):
            return "" if all(unspaced) else min(self._gaps[left + 1], self._gaps[right], key=len)
        return gap or " "
