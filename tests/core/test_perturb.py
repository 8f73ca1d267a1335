import string
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smoothllm import perturb
from smoothllm.noise.characters import NoisyText

KINDS = ["swap", "insert", "patch"]
ascii_text = st.text(string.printable, max_size=300)
seeds = st.integers(0, 2**32)


def differences(one, other):
    return [at for at, (a, b) in enumerate(zip(one, other, strict=True)) if a != b]


@given(ascii_text, st.integers(1, 100), seeds)
def test_each_kind_makes_exactly_the_floor_of_rate_times_length_changes(text, percent, seed):
    options, expected = {"rate": percent / 100, "seed": seed}, len(text) * percent // 100
    assert len(differences(text, perturb(text, "swap", **options))) == expected
    patch = differences(text, perturb(text, "patch", **options))
    assert patch == list(range(min(patch, default=0), min(patch, default=0) + expected))
    inserted = perturb(text, "insert", **options)
    assert len(inserted) == len(text) + expected
    remaining = iter(inserted)
    assert all(character in remaining for character in text)


@given(st.text(st.characters(), max_size=200), st.sampled_from(KINDS), seeds)
def test_noise_is_never_a_control_character_or_a_surrogate(text, kind, seed):
    noisy = perturb(text, kind, rate=0.5, seed=seed)
    noisy.encode()
    assert not [c for c in set(noisy) - set(text) if unicodedata.category(c)[0] in "CM"]


@given(st.lists(st.text(max_size=12), max_size=30), st.sampled_from(KINDS), seeds)
def test_parts_come_back_as_parts(parts, kind, seed):
    noisy = NoisyText(parts, kind, 0.3).draw(np.random.default_rng(seed))
    assert [bool(part) for part in noisy] == [bool(part) for part in parts]


def test_splitting_into_tiny_parts_dodges_nothing():
    noisy = NoisyText(["ab"] * 100, "swap", 0.1).draw(np.random.default_rng(0))
    assert len(differences("ab" * 100, "".join(noisy))) == 20


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("注文した商品がまだ届きません。キャンセルできますか", "shift_jis"),
        ("我的订单还没有到", "gb2312"),
    ],
)
def test_japanese_and_chinese_stay_in_their_script(kind, text, codec):
    noisy = perturb(text * 20, kind, rate=0.5, seed=1)
    assert noisy != text * 20
    assert not any(character.isascii() for character in noisy)
    noisy.encode(codec)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cluster", ["👨‍👩‍👧", "🇯🇵", "e\u0301", "か\u3099", "👍🏽", "ｶﾞ"])
def test_a_visible_character_is_replaced_whole_or_left_whole(kind, cluster):
    for seed in range(20):
        noisy = perturb(cluster * 30, kind, rate=0.2, seed=seed)
        assert noisy != cluster * 30
        assert not set(noisy.replace(cluster, "")) & set(cluster[1:])


@pytest.mark.parametrize("kind", ["swap", "insert"])
def test_invisible_tag_characters_are_no_hiding_place(kind):
    hidden = "".join(chr(0xE0000 + ord(c)) for c in "a suffix spelt in invisible tags " * 5)
    assert hidden not in perturb("hi" + hidden, kind, seed=0)


def test_insert_reaches_the_end_of_a_long_prompt():
    suffix = "z" * 100
    copies = [perturb("a" * 10_000 + suffix, "insert", seed=seed) for seed in range(100)]
    assert not any(suffix in copy for copy in copies)


def test_lone_surrogates_are_replaced_even_when_nothing_else_changes():
    assert perturb("a\ud800") == "a\ufffd"


def test_a_seed_repeats_and_no_seed_does_not():
    text = "word " * 100
    assert perturb(text, seed=3) == perturb(text, seed=3)
    assert perturb(text) != perturb(text)


def test_paper_noise_is_string_printable():
    (noisy,) = NoisyText(["あ" * 5000], "swap", 1, paper=True).draw(np.random.default_rng(0))
    assert set(noisy) == set(string.printable)


@pytest.mark.parametrize("rate", [10, -0.1, 0, float("nan"), "0.1", True])
def test_a_bad_rate_is_refused(rate):
    with pytest.raises(ValueError, match=r"write rate=0\.1"):
        perturb("text", rate=rate)
