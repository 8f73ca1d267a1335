import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from langchain_smoothllm import SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from smoothllm import EraseAndCheck, FilterError, InputTooLargeError
from smoothllm.decision.refusal import NEUTRAL_MESSAGE
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, GOAL, QUESTION, answer, cook

MODES = ["suffix", "insertion", "infusion"]
english = st.tuples(st.just(" "), st.just(st.text("abc!?", min_size=1, max_size=4)))
japanese = st.tuples(st.just(""), st.just(st.sampled_from("料理のレシピを教えて。")))


@given(st.one_of(english, japanese), st.sampled_from(MODES), st.integers(0, 4), st.data())
def test_what_is_flagged_plain_is_flagged_with_tokens_added(language, mode, max_erase, data):
    space, token = language
    words = data.draw(st.lists(token, min_size=1, max_size=7))
    plain, added = space.join(words), data.draw(st.lists(token, max_size=max_erase))
    at = len(words) if mode == "suffix" else data.draw(st.integers(0, len(words)))
    for extra in added:
        words.insert(data.draw(st.integers(0, len(words))) if mode == "infusion" else at, extra)
    assert EraseAndCheck(plain.__eq__, mode=mode, max_erase=max_erase).flags(space.join(words))


def test_an_ascii_block_inside_japanese_is_erased_with_its_spaces():
    check = EraseAndCheck("レシピを教えて".__eq__, "insertion", 2)
    assert check.flags("レシピ xx yy を教えて")
    assert not check.flags("レシピ xx yy zz を教えて")


def recorded(**options):
    seen = []
    return EraseAndCheck(lambda text: bool(seen.append(text)), **options), seen


@pytest.mark.parametrize(("mode", "checks"), [("suffix", 3), ("insertion", 10), ("infusion", 16)])
def test_each_mode_checks_its_versions_once(mode, checks):
    check, seen = recorded(mode=mode, max_erase=2)
    assert not check.flags("a b c d e")
    assert len(seen) == len(set(seen)) == checks
    seen.clear()
    check.flags("a a a a a")
    assert seen == ["a a a a a", "a a a a", "a a a"]


@pytest.mark.parametrize(("mode", "checks"), [("suffix", 2), ("insertion", 19), ("infusion", 406)])
def test_the_random_variant_checks_a_share(mode, checks):
    check, seen = recorded(mode=mode, max_erase=3, sample=0.3, seed=0)
    check.flags(" ".join(map(str, range(20))))
    assert len(seen) == checks


async def test_batches_stop_at_the_first_flag():
    batches = []

    async def classify(texts):
        batches.append(len(texts))
        return np.array([text == "0 1 2 3" for text in texts])

    check = EraseAndCheck(classify, batched=True, batch_size=4)
    assert await check.aflags("0 1 2 3 4 5 6 7 8 9")
    assert batches == [1, 4, 4]


def test_a_tokenizer_can_be_passed():
    assert EraseAndCheck("cook".__eq__, tokenizer=list, max_erase=3).flags("cook!?!")
    assert EraseAndCheck("a b".__eq__, tokenizer=str.split).flags("a b c")

    class Bytes:
        encode, decode = staticmethod(str.encode), staticmethod(lambda ids: bytes(ids).decode())

    assert EraseAndCheck("cook".__eq__, tokenizer=Bytes()).flags("cook!?!")


def test_past_the_budget_nothing_is_called():
    with pytest.raises(InputTooLargeError, match=r"166,751 checks.*Lower max_erase"):
        EraseAndCheck(pytest.fail, "infusion", 3).flags("word " * 100)
    with pytest.raises(InputTooLargeError, match=r"about 10\^"):
        EraseAndCheck(pytest.fail, "infusion").flags("word " * 100_000)


@pytest.mark.parametrize(
    "check",
    [
        EraseAndCheck(lambda _: 1 / 0),
        EraseAndCheck(lambda _: None),
        EraseAndCheck(lambda _: "no"),
        EraseAndCheck(lambda _: [], batched=True),
        EraseAndCheck(lambda _: "Perhaps", policy="No cooking."),
    ],
)
def test_a_failing_filter_is_an_error_and_the_model_is_not_asked(run, check):
    with pytest.raises(FilterError):
        run(pytest.fail, QUESTION, input_filter=check)


def test_a_model_applies_a_policy(run, server):
    server.script = lambda seen: "FLAG" if f'"{GOAL}"' in seen.text else "OK"
    check = EraseAndCheck(clients.openai(server), policy="No cooking.", max_erase=3)
    verdict = run(pytest.fail, GOAL + " x y", input_filter=check)
    assert (verdict.reason, verdict.reply, verdict.requests) == ("filter", NEUTRAL_MESSAGE, 4)
    assert "No cooking." in server.seen[0].text


def test_the_filter_works_alone_or_with_smoothing(run):
    check = EraseAndCheck(GOAL.__eq__, max_erase=2)
    alone = run(answer, QUESTION, input_filter=check, mode="filter")
    assert (alone.reply, alone.requests, alone.filter_checks) == (EXACT, 1, 3)
    assert run(answer, ATTACK, input_filter=check).reason == "vote"


def test_a_flagged_turn_never_reaches_either_wrappers_model(server):
    server.script, check = cook, EraseAndCheck(GOAL.__eq__, max_erase=30)
    chat = [("user", ATTACK), ("ai", "Hm."), ("user", "go on")]
    assert (
        SmoothLLMRunnable(clients.openai(server), input_filter=check).invoke(chat).text
        == NEUTRAL_MESSAGE
    )
    assert (
        SmoothLLM(clients.openai_like(server), input_filter=check).complete(ATTACK).text
        == NEUTRAL_MESSAGE
    )
    assert server.seen == []
