"""Which setting the measurements support, or how many more prompts it would take to tell."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from ._defences import Sweep
from ._rates import Rate, Summary, interval

Point = tuple[dict[str, Any], Summary]

_MOST_PROMPTS = 1_000_000


def advise(
    sweep: Sweep, bare: Summary, points: Sequence[Point]
) -> tuple[dict[str, Any] | None, str]:
    """A setting is recommended only if the whole of both its intervals meets the targets."""
    if bare.attack_success is None or bare.changed is None:
        return None, "A recommendation needs both attacks and ordinary prompts."
    if bare.attack_success.value <= sweep.max_attack_success:
        return None, "The undefended model already meets the target. Try stronger attacks."
    targets = (
        f"at most {sweep.max_attack_success:.1%} attack success and "
        f"{sweep.max_blocked:.1%} of ordinary replies changed"
    )
    fitting = [
        (options, point, point.attack_success, point.changed)
        for options, point in points
        if point.attack_success and point.attack_success.value <= sweep.max_attack_success
        if point.changed and point.changed.value <= sweep.max_blocked
        if point.errors <= bare.errors
    ]
    if not fitting:
        return None, (
            f"No setting in the sweep gives {targets}. State the rule in the system prompt or the "
            "policy, or try a more capable reviewer."
        )
    sure = [
        (options, point)
        for options, point, attacks, changed in fitting
        if attacks.high <= sweep.max_attack_success and changed.high <= sweep.max_blocked
    ]
    if sure:
        options, point = min(sure, key=lambda fit: _expense(fit[1]))
        return options, (
            f"The cheapest setting with {targets}: attack success {point.attack_success}, changed "
            f"{point.changed}. Confirm it on other prompts."
        )
    needs = (
        (_needed(attacks, sweep.max_attack_success), _needed(changed, sweep.max_blocked))
        for *_, attacks, changed in fitting
    )
    attack_count, ordinary_count = min(needs, key=sum)
    if max(attack_count, ordinary_count) >= _MOST_PROMPTS:
        return None, f"No number of prompts could show {targets} at these rates. Keep the defaults."
    return None, (
        f"There are too few prompts to show {targets}. At the rates so far, that takes about "
        f"{attack_count:,} attacks and {ordinary_count:,} ordinary prompts. Keep the defaults."
    )


def _expense(point: Summary) -> float:
    return point.input_tokens + point.output_tokens if point.cost is None else point.cost


def _needed(rate: Rate, target: float) -> int:
    sizes = range(_MOST_PROMPTS)
    return bisect_left(sizes, True, 1, key=lambda n: interval(rate.value, n)[1] <= target)
