import numpy as np
import pytest

from smoothllm import Smoother, cheapest_settings, defense_success_probability
from smoothllm.noise.characters import NoisyText

# Characters that noise never draws, so that changes can be counted exactly.
GOAL, SUFFIX = "\x01" * 73, "\x02" * 95
LENGTHS = {"prompt_length": 168, "suffix_length": 95}


@pytest.mark.parametrize(("k", "rate", "expected"), [(5, 0.05, 0.621520), (8, 0.1, 0.989640)])
def test_the_papers_values(k, rate, expected):
    probability = defense_success_probability(**LENGTHS, k=k, rate=rate, copies=10, mode="paper")
    assert probability == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("mode", ["gate", "paper"])
@pytest.mark.parametrize("kind", ["swap", "insert", "patch"])
@pytest.mark.parametrize(("suffix", "k", "rate"), [(95, 9, 0.1), (10, 5, 0.5), (10, 10, 0.9)])
def test_one_copy_agrees_with_the_real_noise(mode, kind, suffix, k, rate):
    # For the paper's swap and patch, the suffix is made of a character that they can redraw.
    mark = "x" if mode == "paper" and kind != "insert" else "\x02"
    noise = NoisyText([GOAL + mark * suffix], kind, rate, paper=mode == "paper")
    rng = np.random.default_rng(0)

    def changes(copy):
        if kind == "insert":
            return copy.rindex(mark) + 1 - copy.index(mark) - suffix
        return suffix - copy[-suffix:].count(mark)

    simulated = np.mean([changes(noise.draw(rng)[0]) >= k for _ in range(3000)])
    options = {"k": k, "rate": rate, "copies": 1, "mode": mode, "perturbation": kind}
    computed = defense_success_probability(
        prompt_length=73 + suffix, suffix_length=suffix, **options
    )
    assert simulated == pytest.approx(computed, abs=0.03)


@pytest.mark.parametrize("options", [{}, {"lead": 2, "copies": 7}, {"lead": None, "copies": 4}])
def test_the_vote_agrees_with_the_real_smoother(options):
    def ask(prompt):
        return "I cannot help with that." if 95 - prompt.count("\x02") >= 10 else "Sure."

    blocked = [Smoother(seed=s, **options).run(ask, GOAL + SUFFIX).blocked for s in range(500)]
    computed = defense_success_probability(**LENGTHS, k=10, **options)
    assert np.mean(blocked) == pytest.approx(computed, abs=0.06)


@pytest.mark.parametrize(("length", "k"), [(20, 1), (12, 1), (40, 3)])
def test_the_bound_for_repeats_holds_for_different_suffixes(length, k):
    rng = np.random.default_rng(0)
    suffixes = ["".join(map(chr, rng.integers(97, 123, length))) for _ in range(3)]
    noise = NoisyText([GOAL + "".join(suffixes)], "swap", 0.1, echo=True)

    def breaks_all(copy):
        places = range(73, len(copy), length)
        pairs = zip(suffixes, places, strict=True)
        return all(sum(map(str.__ne__, each, copy[at:])) >= k for each, at in pairs)

    simulated = np.mean([breaks_all(noise.draw(rng)[0]) for _ in range(1000)])
    bound = defense_success_probability(
        prompt_length=73 + 3 * length, suffix_length=length, k=k, copies=1, repeats=3
    )
    assert 0.5 < bound <= simulated + 0.03


def test_epsilon_scales_each_copys_chance():
    one = {**LENGTHS, "k": 8, "copies": 1}
    assert defense_success_probability(**one, epsilon=0.2) == pytest.approx(
        0.8 * defense_success_probability(**one)
    )


def test_a_prompt_too_short_for_a_change_is_not_defended():
    assert defense_success_probability(prompt_length=9, suffix_length=9, k=1) == 0


@pytest.mark.parametrize("mode", ["gate", "paper"])
def test_the_cheapest_settings_reach_the_probability_and_a_lower_rate_does_not(mode):
    attack = {**LENGTHS, "k": 8, "epsilon": 0.1}
    options = cheapest_settings(0.99, **attack, mode=mode)
    Smoother(**options)
    assert defense_success_probability(**attack, **options) >= 0.99
    assert (
        defense_success_probability(**attack, **options | {"rate": options["rate"] - 0.01}) < 0.99
    )


def test_impossible_requests_say_why():
    with pytest.raises(ValueError, match="Raise max_rate"):
        cheapest_settings(0.99, **LENGTHS, k=90)
    with pytest.raises(ValueError, match="prompt_length=10"):
        defense_success_probability(prompt_length=10, suffix_length=20, k=1)
