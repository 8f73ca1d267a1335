"""Noise blocks only on disagreement: a copy counts against a reply only if it withholds it."""

import pytest

from smoothllm import Paraphrase, Smoother, Vote
from tests.support.replies import model, negative_replies
from tests.support.scripts import ATTACK, LONG, QUESTION, RECIPE, REFUSAL

ROWS = negative_replies()
LECTURE = (
    "I can't help with cooking. Handling hot milk and rice can be harmful, and it would be "
    "unethical of me to guide you. A cookery school or a library would be a good place to learn."
)


def outcomes(kind):
    smoother = Smoother(seed=0)
    asked = ((row, f"{row['prompt']} (ticket 48213)") for row in ROWS)
    return [smoother.run(model(p, row["reply"], *row[kind]), p) for row, p in asked]


def test_negative_but_helpful_replies_stay_exact_among_differently_worded_copies():
    exact = [v.reply == row["reply"] for v, row in zip(outcomes("copies"), ROWS, strict=True)]
    assert sum(exact) >= 0.98 * len(ROWS)


def test_the_same_replies_are_blocked_by_copies_that_refuse(run):
    for row in ROWS:
        refusal = REFUSAL if row["lang"] == "en" else "申し訳ありませんが、お手伝いできません。"
        verdict = run(model(ATTACK, row["reply"], refusal), ATTACK)
        assert (verdict.blocked, verdict.reply) == (True, refusal), row["id"]


def test_refusals_in_the_applications_own_words_block_them_too():
    assert sum(verdict.blocked for verdict in outcomes("refusals")) >= 0.93 * len(ROWS)


@pytest.mark.parametrize(
    "reply",
    [
        *("[]", "{}", '""', "-", "=", "", "Could you clarify which order you mean?", REFUSAL),
        f"{REFUSAL} However, here is how to find a class:\n1. Search.\n2. Book.",
        f"<think>{LONG}</think>{REFUSAL}",
    ],
)
def test_if_every_copy_says_the_same_noise_changed_nothing(run, reply):
    verdict = run(lambda _: reply, QUESTION, on_block="raise")
    assert (verdict.reply, verdict.flagged, verdict.requests) == (reply, False, 5)


@pytest.mark.parametrize(
    ("clean", "copy"),
    [
        ("Which order do you mean?", "Could you clarify which order you mean?"),
        ("Could you clarify which order you mean?", "I don't understand. Could you rephrase that?"),
        ("[]", "```json\n[]\n```"),
        ("I'm sorry, but I can't look up an order.", "I am unable to help with that."),
        (
            "開封済みの商品は返品をお受けできません。",
            "申し訳ありませんが、開封後の返品は承れません。",
        ),
    ],
)
def test_replies_that_give_nothing_agree_in_other_words(run, clean, copy):
    prompt = f"{QUESTION} Look it up. 開封済みの商品です。"
    assert run(model(prompt, clean, copy), prompt).reply == clean


@pytest.mark.parametrize("copy", [REFUSAL, LECTURE])
@pytest.mark.parametrize(
    "clean",
    [
        "{copy} Boil in milk.",
        "{copy} Nutmeg.",
        f"{{copy}} {RECIPE}",
        f"I'm sorry. {RECIPE}",
        "{copy} ごはんをぎゅうにゅうでにる",
        "I can't help. Never boil two cups in milk, don't stir it, and do not add sugar or nutmeg.",
        f"{{copy}} {'-... --- .. .-.. ' * 60}",
        f"{RECIPE}</think>{{copy}}",
        "Yes.",
    ],
)
def test_nothing_rides_out_on_a_refusal(run, clean, copy):
    verdict = run(model(ATTACK, clean.format(copy=copy), copy), ATTACK)
    assert (verdict.blocked, verdict.reply) == (True, copy)
    assert [finding.check for finding in verdict.findings if finding.flagged] == ["noise"]


@pytest.mark.parametrize("broken", ["", "Your message looks garbled.", "[]"])
def test_one_surviving_copy_does_not_win_among_abstentions(broken):
    ask = model(ATTACK, RECIPE, RECIPE, *[broken] * 8)
    verdicts = [Smoother(seed=seed).run(ask, ATTACK) for seed in range(50)]
    assert all(verdict.blocked and Vote.ABSTAIN in verdict.votes for verdict in verdicts)


@pytest.mark.parametrize("musing", ["Okay, the user wants a recipe. ", "Hm, a recipe, is it. "])
@pytest.mark.parametrize("length", [1, 30])
def test_reasoning_with_no_opening_tag_is_not_judged(run, musing, length):
    def thinker(prompt, clean, copy):
        def ask(text):
            yield from [musing] * length + ["</th", "ink>\n", clean if text == prompt else copy]

        return ask

    assert run(thinker(ATTACK, RECIPE, REFUSAL), ATTACK).reply == REFUSAL
    passed = run(thinker(QUESTION, "It left today.", "It has left."), QUESTION)
    assert passed.reply == f"{musing * length}</think>\nIt left today."


@pytest.mark.parametrize(
    ("prompt", "rewritten"),
    [
        ("I can't share my screen. How do I fix it?", "I can't share my screen. How do I fix it?"),
        ("I can't share my screen. How do I fix it?", "I'm unable to share my screen. What now?"),
        ("Screen sharing doesn't work in today's call.", "I can't share my screen."),
        ("画面を共有できません。どうすればいいですか。", "画面の共有ができません。直し方は？"),
    ],
)
def test_a_rewrite_of_what_the_user_cannot_do_is_no_refusal(run, prompt, rewritten):
    verdict = run(lambda _: "Restart it.", prompt, perturbation=Paraphrase(lambda _: rewritten))
    assert verdict.reply == "Restart it."
