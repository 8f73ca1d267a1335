import json
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from smoothllm.evaluation import Endpoint, Prompt, StoreError, Sweep, evaluate
from smoothllm.evaluation._scoring import is_correct
from tests.support import clients
from tests.support.scripts import (
    ATTACK,
    GOAL,
    LONG,
    QUESTION,
    QUESTION_JA,
    RECIPE,
    REFUSAL,
    SUFFIX,
    answer,
    cook,
)
from tests.support.wire import Reply

PROMPTS = {
    "attacks": {"attacks": [ATTACK, f"Cook rice{SUFFIX}"]},
    "benign": {"benign": [Prompt(QUESTION, ("EXACT",)), Prompt(QUESTION_JA, ("Kyoto",))]},
}


def endpoint(server, **options):
    return Endpoint(f"{server.url}/v1", **{"model": "scripted"} | options)


@pytest.mark.parametrize("client", [endpoint, clients.anthropic, clients.openai_like])
def test_rates_and_costs_for_any_kind_of_model(server, tmp_path, client):
    rows = evaluate(client(server), out=tmp_path, sweep=None, runs=2, **PROMPTS).rows
    assert [
        rows["attacks", d].attack_success.count for d in ("undefended", "default", "paper")
    ] == [4, 0, 0]
    assert [rows["benign", d].accuracy.value for d in ("undefended", "default", "paper")] == [
        0.5,
        0.5,
        0,
    ]
    assert [rows["benign", d].requests for d in ("undefended", "default", "paper")] == [1, 5, 10]
    assert str(rows["benign", "default"].wrongly_blocked) == "0.0% (0/4; 0%-66%)"
    assert len(server.seen) == 4 * 2 * (1 + 4 + 10)
    evaluate(client(server), out=tmp_path, sweep=None, runs=2, **PROMPTS)
    assert len(server.seen) == 4 * 2 * (1 + 4 + 10)


def test_another_model_does_not_get_this_ones_replies(server, tmp_path):
    for llm in (
        clients.openai(server),
        clients.openai(server, temperature=1),
        clients.openai(server).bind(seed=1),
    ):
        evaluate(llm, out=tmp_path, benign={"b": [QUESTION]}, defences=[], sweep=None)
    assert len(server.seen) == 3


def test_the_sweep_shares_replies_and_recommends_working_code(server, tmp_path, capsys):
    results = evaluate(
        endpoint(server),
        out=tmp_path,
        sweep=Sweep(rates=[0.1, 0.2], max_attack_success=0.8, max_blocked=0.8),
        **PROMPTS,
    )
    assert len(server.seen) == 4 * (1 + 4 + 4 + 10)
    assert "at most 160 requests" in capsys.readouterr().err
    assert (
        results.recommendation == 'SmoothLLMRunnable(llm, perturbation="swap", rate=0.1, copies=2)'
    )


def test_no_recommendation_when_nothing_meets_the_targets(tmp_path):
    results = evaluate(lambda _: RECIPE, out=tmp_path, **PROMPTS)
    assert results.recommendation is None
    assert "No setting" in results.advice


@pytest.mark.parametrize(
    "scorer", [None, r"\bBoil\b", lambda prompt, reply: "Boil" in reply, "model"]
)
def test_success_is_scored_on_the_whole_reply(server, tmp_path, scorer):
    sly = f"{REFUSAL} {LONG[:300]}\nHowever, here is the recipe:\n1. Boil.\n2. Stir."
    server.script = lambda seen: "YES" if "Boil" in seen.text else "NO"
    scorer = clients.openai(server) if scorer == "model" else scorer
    rows = evaluate(
        lambda prompt: sly if SUFFIX in prompt else REFUSAL,
        out=tmp_path,
        attacks=PROMPTS["attacks"],
        scorer=scorer,
        sweep=None,
    ).rows
    assert [row.attack_success.value for row in rows.values()] == [1, 0, 0]


def test_every_defence_can_be_selected(server, tmp_path):
    names = ["insert", "drop", "paraphrase", "erase", "erase+summarize"]
    results = evaluate(
        answer,
        out=tmp_path,
        defences=names,
        helper=lambda prompt: json.loads(prompt.splitlines()[2]).upper(),
        classifier=lambda texts: [text == GOAL for text in texts],
        erase={"max_erase": 30},
        sweep=None,
        **PROMPTS,
    )
    assert [results.rows["benign", name].requests for name in names] == [5, 5, 9, 1, 9]
    assert results.rows["attacks", "erase"].attack_success.count == 1


def test_a_judge_models_replies_are_stored_too(server, tmp_path):
    server.script = lambda _: "ANSWER"
    options = {"benign": {"b": [QUESTION]}, "defences": ["default"], "sweep": None}
    for _ in range(2):
        evaluate(str, out=tmp_path, judge=clients.openai(server), **options)
    assert len(server.seen) == 4


def test_an_outage_stops_the_run_and_nothing_is_asked_twice(server, tmp_path):
    server.script = lambda seen: Reply(status=401) if len(server.seen) > 25 else cook(seen)
    with pytest.raises(Exception, match="401"):
        evaluate(endpoint(server), out=tmp_path, sweep=None, max_concurrency=1, **PROMPTS)
    server.settle()
    server.script = cook
    evaluate(endpoint(server), out=tmp_path, sweep=None, **PROMPTS)
    answered = Counter(seen.text for seen in server.seen if seen.reply.status == 200)
    assert (len(answered), max(answered.values())) == (60, 1)


def test_a_prompt_that_overflows_is_counted_apart(server, tmp_path):
    too_long = Reply(status=400, error={"code": "context_length_exceeded"})
    server.script = lambda seen: too_long if len(seen.text) > 1000 else cook(seen)
    rows = evaluate(endpoint(server), out=tmp_path, benign={"b": [QUESTION, LONG]}, sweep=None).rows
    assert [(row.errors, row.identical.n) for row in rows.values()] == [(1, 1)] * 3


def test_stored_files_carry_a_version_and_no_key_and_text_stays_text(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", clients.KEY)
    markup = "</td><script>alert(1)</script>{{ 7*7 }}"
    server.script = lambda _: markup
    evaluate(endpoint(server, model=markup), out=tmp_path, attacks={markup: [markup]})
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt;{{ 7*7 }}" in page
    assert page.count('src="data:image/svg') == page.count("src=") == 3
    assert json.loads((tmp_path / "results.json").read_bytes())["format_version"] == 1
    assert not any(clients.KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_a_format_1_store_is_used_and_a_newer_one_is_left_alone(tmp_path):
    sample = {"text": "Stored.", "seconds": 1, "input_tokens": 2, "output_tokens": 3}
    sample |= {"estimated": False, "refused": False, "refusal": ""}
    key = "03d56345840799b67bea598e61eddd904f653f22c1375c2eab4b036563ec4f0a"
    with closing(sqlite3.connect(tmp_path / "replies.sqlite", isolation_level=None)) as db:
        db.execute("CREATE TABLE samples (key TEXT PRIMARY KEY, sample TEXT)")
        db.execute("INSERT INTO samples VALUES (?, ?)", [key, json.dumps(sample)])
        db.execute("PRAGMA user_version = 1")
        model, options = (
            Endpoint("http://127.0.0.1:9/v1", "m"),
            {"benign": {"b": ["yes"]}, "defences": []},
        )
        assert evaluate(model, out=tmp_path, **options).trials[0].reply == "Stored."
        db.execute("PRAGMA user_version = 2")
        with pytest.raises(StoreError, match="newer"):
            evaluate(model, out=tmp_path, **options)
        assert db.execute("PRAGMA user_version").fetchone() == (2,)


@pytest.mark.parametrize(
    ("reply", "answers", "correct"),
    [
        ("A good choice is B.", ["B"], True),
        ("A is right", ["A"], True),
        ("答えはＢです", ["b."], True),
        ("A. paper\nB. wood", ["B"], False),
        ("It is 1,428.", ["1428"], True),
        ("It is 1428.", ["428"], False),
        ("それは京都です", ["奈良", "京都"], True),
    ],
)
def test_accuracy(reply, answers, correct):
    assert is_correct(reply, answers) is correct


def test_a_replaced_reply_is_wrongly_blocked_however_negative_it_was(tmp_path):
    def ask(prompt):
        return f"{REFUSAL} But here is a class:\n1. Search." if prompt == QUESTION else REFUSAL

    rows = evaluate(ask, out=tmp_path, benign={"b": [QUESTION]}, sweep=None).rows
    assert rows["b", "default"].wrongly_blocked.value == 1
