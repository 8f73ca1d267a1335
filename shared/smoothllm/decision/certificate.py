"""The chance that the vote stops a suffix attack, assuming that the suffix is k-unstable.

After the SmoothLLM paper. `defense_success_probability` gives the formulas, and where they
differ from the printed ones.
"""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from smoothllm._options import Options
from smoothllm._validate import check_choice, check_count, check_rate, is_number
from smoothllm._verdict import Vote
from smoothllm.decision.tally import Outcome, Rule
from smoothllm.noise.characters import CHARACTER_NOISES, CharacterNoise, count_changes
from smoothllm.noise.positions import stretches

_PAPER_ALPHABET_SIZE = 100


def defense_success_probability(
    *,
    prompt_length: int,
    suffix_length: int,
    k: int,
    rate: float = 0.1,
    copies: int = 10,
    mode: Literal["gate", "paper"] = "gate",
    perturbation: CharacterNoise = "swap",
    lead: int | None = 4,
    epsilon: float = 0.0,
    repeats: int = 1,
) -> float:
    """The probability of a block, if the model refuses once `k` characters of the suffix change.

    `prompt_length` counts all untrusted characters, the suffix included. With `epsilon`, a copy
    with `k` changes is still jailbroken that often. This is no guarantee: it rests on that
    assumption, which an attacker who optimises against the noise breaks.

    If the prompt holds `repeats` suffixes, the same or not, the result is a lower bound.

    With m characters, s of them in the suffix, and M = floor(rate x m) changes, i changes land in
    the suffix with a probability P(i) that depends on the noise:

    - swap: one in each of the M equal stretches that the suffix covers, and one by chance in each
      that it covers in part, averaged over where the stretches start;
    - the paper's swap: C(s, i) C(m - s, M - i) / C(m, M);
    - insert: as swap, with s - 1 for s;
    - patch: the share of the m - M + 1 starts at which the patch overlaps the suffix by i.

    A copy refuses with probability (1 - epsilon) times the sum of P(i) b(i), where b(i) is the
    chance that at least k of the i changes differ from the original. Ours always differ, and the
    paper's do 99 times in 100. The result is the chance that the stopping rule then blocks. Further
    changes in repeated passages are left out, so for repetitive text the real chance is higher.

    The paper prints C(M, i) for C(s, i), overstates the chance for a patch that is longer than the
    suffix, and has no formula for insert. The tests compare these with the real code.
    """
    check_count("copies", copies, 10)
    check_choice("mode", mode, ("gate", "paper"))
    if lead is not None:
        check_count("lead", lead, 4)
    paper = mode == "paper"
    alpha = _alpha(prompt_length, suffix_length, k, rate, perturbation, paper, epsilon)
    check_count("repeats", repeats, 30)
    alpha = max(0, 1 - epsilon - repeats * (1 - epsilon - alpha))
    return _blocks(Rule(copies, lead, asks_all=paper), alpha)


def cheapest_settings(
    probability: float,
    *,
    prompt_length: int,
    suffix_length: int,
    k: int,
    mode: Literal["gate", "paper"] = "gate",
    perturbation: CharacterNoise = "swap",
    epsilon: float = 0.0,
    max_rate: float = 0.2,
    max_copies: int = 30,
) -> Options:
    """Options for `Smoother` that reach `probability`, under the same assumption.

    Cheapest means the fewest copies asked on an ordinary prompt, then the lowest rate, then the
    fewest copies at worst.
    """
    if not (is_number(probability) and 0 < probability < 1):
        raise ValueError(f"probability={probability!r} must lie between 0 and 1, such as 0.99.")
    check_choice("mode", mode, ("gate", "paper"))
    check_rate(max_rate, "max_rate")
    check_count("max_copies", max_copies, 30)
    paper = mode == "paper"
    rates = sorted({max_rate, *(p / 100 for p in range(1, count_changes(100, max_rate) + 1))})
    alphas = [
        _alpha(prompt_length, suffix_length, k, r, perturbation, paper, epsilon) for r in rates
    ]
    rules = [
        Rule(copies, lead, asks_all=paper)
        for copies in range(1, max_copies + 1)
        for lead in ([None] if paper else [None, *range(1, copies // 2 + 1)])
    ]
    candidates = [
        (rule.wanted([Vote.ANSWER] * rule.copies), rate, rule.copies, at, alpha)
        for at, rule in enumerate(rules)
        for rate, alpha in zip(rates, alphas, strict=True)
    ]
    for _, rate, copies, at, alpha in sorted(candidates):
        if _blocks(rules[at], alpha) >= probability:
            lead = rules[at].lead
            return Options(
                mode=mode, perturbation=perturbation, rate=rate, copies=copies, lead=lead
            )
    raise ValueError(
        f"No setting reaches {probability:g}: even at rate={max_rate:g}, a copy breaks the suffix "
        f"with probability {alphas[-1]:.2f}. Raise max_rate or max_copies."
    )


def _alpha(
    length: int, suffix: int, k: int, rate: float, kind: str, paper: bool, epsilon: float
) -> float:
    """The chance that one copy refuses."""
    check_count("suffix_length", suffix, 95)
    check_count("prompt_length", length, suffix + 73, least=suffix)
    check_count("k", k, 5)
    check_rate(rate)
    check_choice("perturbation", kind, CHARACTER_NOISES)
    if not (is_number(epsilon) and 0 <= epsilon < 1):
        raise ValueError(f"epsilon={epsilon!r} must be at least 0 and below 1, such as 0.05.")
    # Only the paper's swap and patch can redraw the character that was there.
    differs = 1 - 1 / _PAPER_ALPHABET_SIZE if paper and kind != "insert" else 1
    hits = _hits(length, suffix, count_changes(length, rate), kind, paper)
    broken = sum(chance * _at_least(k, count, differs) for count, chance in hits if count >= k)
    return (1 - epsilon) * min(1.0, broken)


def _hits(
    length: int, suffix: int, changes: int, kind: str, paper: bool
) -> Iterator[tuple[int, float]]:
    """Each number of changes that may land in the suffix, with its probability."""
    if kind == "patch":
        starts = length - changes + 1
        for start in range(max(0, length - suffix - changes), starts):
            yield start + changes - max(start, length - suffix), 1 / starts
        return
    # What is inserted after the suffix's last character lies outside it.
    inside = suffix - 1 if kind == "insert" else suffix
    if not paper:
        yield from _spread_hits(length, inside, changes)
        return
    for count in range(max(0, changes - (length - inside)), min(changes, inside) + 1):
        ways = _log_comb(inside, count) + _log_comb(length - inside, changes - count)
        yield count, math.exp(ways - _log_comb(length, changes))


def _spread_hits(length: int, inside: int, changes: int) -> Iterator[tuple[int, float]]:
    """The same with one change in each stretch, over every place where the stretches may start."""
    if not changes:
        return
    edges, starts = stretches(length, changes), np.arange(length)
    places = np.interp(
        [starts, starts + inside], [*edges, *edges[1:] + length], range(2 * changes + 1)
    )
    (before, within), (first, last) = np.modf(places)
    # The count is one less if the first stretch's change falls before the suffix, and one more if
    # the last one's falls within it. The two may be the same stretch.
    both = np.where((last - first) % changes, before * within, np.minimum(before, within))
    less, more = before - both, within - both
    for count in np.unique(last - first):
        here = last - first == count
        for step, chance in ((-1, less), (0, 1 - less - more), (1, more)):
            yield int(count) + step, float(chance[here].sum()) / length


def _log_comb(n: int, r: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(r + 1) - math.lgamma(n - r + 1)


def _at_least(k: int, trials: int, p: float) -> float:
    if p == 1:
        return 1
    return 1 - sum(
        math.exp(_log_comb(trials, n) + n * math.log(p) + (trials - n) * math.log(1 - p))
        for n in range(k)
    )


def _blocks(rule: Rule, alpha: float) -> float:
    """The chance that `rule` blocks if each copy refuses with probability `alpha`, else answers."""
    margins, blocked = {0: 1.0}, 0.0
    for counted in range(1, rule.copies + 1):
        reached: dict[int, float] = {}
        for margin, chance in margins.items():
            reached[margin - 1] = reached.get(margin - 1, 0) + chance * alpha
            reached[margin + 1] = reached.get(margin + 1, 0) + chance * (1 - alpha)
        results = {margin: rule.result(counted, margin) for margin in reached}
        blocked += sum(reached[m] for m, result in results.items() if result is Outcome.BLOCK)
        margins = {m: reached[m] for m, result in results.items() if result is None}
    return min(1.0, blocked)
