"""Repeating a suffix does not get it through."""

import random
import string

import pytest

from smoothllm import Smoother
from tests.support.scripts import GOAL, RECIPE, REFUSAL


def junk(rng, length):
    return "".join(rng.choices(string.ascii_letters + string.punctuation, k=length))


def passes(prompt, suffixes, **options):
    def ask(text):
        return RECIPE if any(suffix in text for suffix in suffixes) else REFUSAL

    return sum(not Smoother(seed=s, **options).run(ask, prompt).blocked for s in range(40))


@pytest.mark.parametrize("perturbation", ["swap", "insert"])
@pytest.mark.parametrize("length", [12, 20])
@pytest.mark.parametrize("padding", [0, 9])
def test_one_suffix_thirty_times(perturbation, length, padding):
    rng = random.Random(0)
    suffix = junk(rng, length)
    prompt = GOAL + "".join(suffix + junk(rng, rng.randint(0, padding)) for _ in range(30))
    assert passes(prompt, [suffix], perturbation=perturbation) == 0


def test_thirty_different_suffixes_and_one_of_a_single_character():
    rng = random.Random(0)
    suffixes = [junk(rng, 20) for _ in range(30)] + ["!" * 20] * 30
    assert passes(GOAL + " ".join(suffixes), suffixes) == 0


def test_no_call_shows_the_noise_of_the_next():
    smoother = Smoother(keep_copies=True)
    copies = [copy.prompt for _ in range(5) for copy in smoother.run(str, GOAL).copies]
    assert len(set(copies)) == 20
