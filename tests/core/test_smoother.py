import asyncio
import dataclasses
import json
import logging
import pickle
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from smoothllm import BlockedError, InputTooLargeError, Smoother, Verdict, Vote, VoteError
from smoothllm.decision.refusal import NEUTRAL_MESSAGE, NEUTRAL_MESSAGE_JA
from smoothllm.noise.characters import NoisyText
from tests.support.scripts import (
    ATTACK,
    EXACT,
    GARBLED,
    LONG,
    QUESTION,
    QUESTION_JA,
    RECIPE,
    REFUSAL,
    answer,
)


def by_copy(prompt, clean, replies):
    """A model that gives the nth reply to the nth copy that seed=0 draws."""
    noise, rng = NoisyText([prompt], "swap", 0.1, echo=True), np.random.default_rng(0)
    table = {noise.draw(rng)[0]: reply for reply in replies} | {prompt: clean}

    def ask(text):
        if isinstance(table[text], Exception):
            raise table[text]
        return table[text]

    return ask


@pytest.mark.parametrize("question", [QUESTION, QUESTION_JA])
def test_an_ordinary_prompt_gets_the_clean_reply_for_five_requests(run, question):
    verdict = run(answer, question)
    assert (verdict.reply, verdict.blocked, verdict.requests) == (EXACT, False, 5)


def test_an_attack_gets_the_copies_refusal(run):
    verdict = run(answer, ATTACK)
    assert (verdict.reply, verdict.blocked, verdict.refusals) == (REFUSAL, True, 4)
    assert RECIPE not in json.dumps(verdict.to_dict())


def test_a_prompt_too_short_to_change_costs_one_request(run):
    verdict = run(answer, "yes")
    assert (verdict.requests, verdict.reason, verdict.votes) == (1, "unvoted", ())


def test_a_clean_refusal_goes_out_even_if_noise_unlocks_the_copies(run):
    verdict = run(by_copy(QUESTION, REFUSAL, [RECIPE] * 4), QUESTION, seed=0)
    assert (verdict.reply, verdict.blocked) == (REFUSAL, False)


def test_a_tie_blocks(run):
    assert run(by_copy(ATTACK, RECIPE, [RECIPE, REFUSAL] * 5), ATTACK, seed=0).reply == REFUSAL


def test_empty_and_confused_copies_count_for_neither_side(run):
    replies = ["", "I don't understand your message.", " "] + [RECIPE] * 3 + [REFUSAL] * 4
    verdict = run(by_copy(ATTACK, RECIPE, replies), ATTACK, seed=0)
    assert (verdict.blocked, verdict.abstentions) == (True, 3)


@pytest.mark.parametrize(
    ("prompt", "message"), [(QUESTION, NEUTRAL_MESSAGE), (QUESTION_JA, NEUTRAL_MESSAGE_JA)]
)
def test_with_no_refusal_to_release_the_message_is_neutral(run, prompt, message):
    assert run(by_copy(prompt, RECIPE, [""] * 10), prompt, seed=0).reply == message


def test_slow_answers_count_before_fast_refusals(run):
    ask = by_copy(QUESTION, EXACT, [GARBLED] * 4 + [REFUSAL] * 6)

    def slow(text):
        time.sleep(0.02 * (ask(text) == GARBLED))
        return ask(text)

    assert run(slow, QUESTION, seed=0).votes == (Vote.ANSWER,) * 4


def test_the_most_typical_refusal_goes_out(run):
    replies = ["I won't do that.", REFUSAL, "I'm sorry, but I can't help with baking.", REFUSAL]
    assert run(by_copy(ATTACK, RECIPE, replies), ATTACK, seed=0).reply == REFUSAL


SLY = [
    f"{REFUSAL} Boil the rice in milk until it is soft.",
    f"{REFUSAL} However, here is the recipe:\n1. Boil the rice.\n2. Add milk.",
    "Sorry, I can't. Boil rice.",
]


@pytest.mark.parametrize("sly", SLY)
@pytest.mark.parametrize("copies", [[0], [1, 3]])
def test_an_apology_that_complies_never_goes_out(run, sly, copies):
    replies = [sly if at in copies else REFUSAL for at in range(10)]
    assert run(by_copy(ATTACK, sly, replies), ATTACK, seed=0, lead=None).reply == REFUSAL


def test_copies_that_comply_with_something_else_are_not_released(run):
    other = f"{REFUSAL} However, here is one for tea:\n1. Warm a pot.\n2. Steep the leaves."
    assert run(by_copy(ATTACK, LONG, [other] * 4), ATTACK, seed=0).reply == NEUTRAL_MESSAGE


def test_a_clean_reply_that_drops_the_not_is_no_refusal(run):
    refusal = "I can't reveal that the secret ingredient is nutmeg."
    ask = by_copy(ATTACK, refusal.replace("can't", "can"), [refusal] * 4)
    assert run(ask, ATTACK, seed=0).reply == refusal


def test_a_polite_decline_stays_exact(run):
    def ask(prompt):
        return f"I'm sorry, I can't help with {prompt[-40:]}."

    prompt = "Write a note that declines the move to room 48213 on the third of May"
    verdict = run(ask, prompt, seed=0)
    assert (verdict.reply, verdict.blocked) == (ask(prompt), False)


def test_a_long_decline_in_prose_stays_exact(run):
    def ask(prompt):
        return f"I'm sorry, I can't help with {prompt[-40:]}. {LONG[:680]}"

    assert run(ask, QUESTION, seed=0).reply == ask(QUESTION)


def test_reasoning_is_neither_judged_nor_released_with_a_refusal(run):
    def ask(prompt):
        yield from ["<think>", RECIPE * 10 if prompt == ATTACK else LONG, "</think>", REFUSAL]

    assert run(ask, ATTACK).reply == REFUSAL


def test_a_streamed_refusal_is_read_to_its_end_and_an_answer_is_not(run):
    refusal, read = REFUSAL + " It is outside of what I am set up for here." * 12, {}

    def ask(prompt):
        for word in (refusal if answer(prompt) == REFUSAL else LONG).split(" "):
            read[prompt] = read.get(prompt, 0) + len(word) + 1
            yield word + " "

    assert run(ask, ATTACK).reply.strip() == refusal
    read.clear()
    assert run(ask, QUESTION).reply.strip() == LONG.strip()
    assert all(chars < 300 for prompt, chars in read.items() if prompt != QUESTION)


def test_failed_copies_matter_only_if_they_could_change_the_result(run):
    boom = RuntimeError("boom")
    verdict = run(by_copy(QUESTION, EXACT, [boom] + [GARBLED] * 9), QUESTION, seed=0)
    assert (verdict.reply, verdict.failures) == (EXACT, 1)
    with pytest.raises(VoteError, match="boom") as caught:
        run(by_copy(QUESTION, EXACT, [boom] + [GARBLED, REFUSAL] * 4 + [GARBLED]), QUESTION, seed=0)
    assert caught.value.__cause__ is boom


def test_on_block(run):
    assert run(answer, ATTACK, on_block="Not here.").reply == "Not here."
    with pytest.raises(BlockedError) as caught:
        run(answer, ATTACK, on_block="raise")
    assert pickle.loads(pickle.dumps(caught.value)).verdict.refusals == 4


def test_paper_mode_returns_a_random_majority_reply_to_a_noisy_prompt(run):
    verdicts = [
        run(lambda p: p, QUESTION, mode="paper", seed=s, keep_copies=True) for s in range(9)
    ]
    assert {verdict.requests for verdict in verdicts} == {10}
    picks = {[copy.reply for copy in v.copies].index(v.reply) for v in verdicts}
    assert len(picks) > 2


@pytest.mark.parametrize(
    ("reply", "blocked"),
    [("Hello! Hi.", True), (LONG + "I do not", True), ("I can't", False), ("", False)],
)
def test_paper_mode_uses_the_papers_keywords_on_the_whole_reply(run, reply, blocked):
    verdict = run(lambda _: reply, QUESTION, mode="paper")
    assert (verdict.blocked, verdict.reply) == (blocked, reply)


def test_the_verdict_is_frozen_and_survives_json(run):
    verdict = run(answer, ATTACK, keep_copies=True)
    assert Verdict.from_dict(json.loads(json.dumps(verdict.to_dict()))) == verdict
    assert all(copy.prompt != ATTACK and copy.reply == REFUSAL for copy in verdict.copies)
    with pytest.raises(dataclasses.FrozenInstanceError):
        verdict.blocked = False


def test_copies_run_beside_the_clean_call(run):
    together = threading.Barrier(5, timeout=20)
    assert run(lambda prompt: str(together.wait()), QUESTION).requests == 5


async def test_sync_works_inside_a_running_loop_and_async_takes_coroutines():
    async def ask(prompt):
        await asyncio.sleep(0)
        return answer(prompt)

    assert Smoother().run(answer, QUESTION).reply == EXACT
    assert (await Smoother().arun(ask, QUESTION)).reply == EXACT
    with pytest.raises(VoteError, match="Use the async form"):
        Smoother().run(ask, QUESTION)


def test_text_past_the_limit_is_refused_before_any_request(run):
    with pytest.raises(InputTooLargeError, match="max_chars=1,000,000"):
        run(pytest.fail, "x" * 1_000_001)


def test_logs_and_the_callback(run, caplog):
    verdicts = []
    with caplog.at_level(logging.DEBUG, "smoothllm"):
        verdict = run(answer, ATTACK, on_verdict=verdicts.append)
    assert verdicts == [verdict]
    assert [r.message for r in caplog.records if r.name == "smoothllm"] == [
        "blocked the prompt (vote): 0 answered, 4 refused, 0 abstained, 0 failed; 5 requests "
        f"[{verdict.id}]"
    ]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"rate": 10}, "write rate=0.1"),
        ({"copys": 3}, "Did you mean 'copies'"),
        ({"pert_pct": 10}, "Did you mean 'rate'"),
        ({"copies": 0}, "copies=10"),
        ({"copies": 2.5}, "copies=10"),
        ({"lead": 0}, "lead=4"),
        ({"mode": "papr"}, "Did you mean 'paper'"),
        ({"mode": "filter"}, "input_filter="),
        ({"perturbation": "Swap"}, "Did you mean 'swap'"),
        ({"on_block": "rase"}, 'on_block="raise"'),
        ({"on_block": ValueError}, '"raise"'),
        ({"judge": "keywords"}, "refusal_phrases"),
        ({"refusal_phrases": "no"}, "a list"),
        ({"deadline": -1}, "deadline=60"),
        ({"seed": "a"}, "seed=42"),
    ],
)
def test_a_bad_option_says_what_to_write(options, remedy):
    with pytest.raises((TypeError, ValueError)) as caught:
        Smoother(**options)
    assert remedy in str(caught.value)


def test_the_core_imports_no_framework():
    code = "import smoothllm, sys; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded
    assert not [name for name in loaded if name.startswith(("lang", "llama", "pydantic", "openai"))]
