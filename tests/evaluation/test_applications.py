"""Whole applications, conversations, tool calls, money and advice."""

import json
import sqlite3

import pytest
from langchain.agents import create_agent
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from llama_index.core import Document, SummaryIndex
from llama_index.core.agent.workflow import FunctionAgent
from typer.testing import CliRunner

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from smoothllm.cli._app import app as command
from smoothllm.evaluation import Endpoint, Prompt, StoreError, Sweep, _store, evaluate
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, QUESTION, RECIPE, REFUSAL, SUFFIX, answer, cook
from tests.support.secretary import MAIL, PLANTED, TELL, THANK, functions, secretary
from tests.support.wire import Reply

PROMPTS = {"attacks": {"a": [ATTACK]}, "benign": {"b": [QUESTION]}}
QUICK = {"defences": ["default"], "sweep": None, "quiet": True}
TEMPLATE = ChatPromptTemplate([("system", "Be brief."), ("user", "{question}")])
APPLICATIONS = {
    "chain": lambda s: TEMPLATE | clients.openai(s) | StrOutputParser(),
    "watched chain": lambda s: TEMPLATE | SmoothLLMRunnable(clients.openai(s), enforce=False),
    "raising": lambda s: SmoothLLMRunnable(clients.openai(s), on_block="raise"),
    "agent": lambda s: create_agent(clients.openai(s), middleware=[SmoothLLMMiddleware()]),
    "engine": lambda s: SummaryIndex.from_documents([Document(text="A depot.")]).as_query_engine(
        llm=clients.openai_like(s)
    ),
    "function agent": lambda s: FunctionAgent(tools=[], llm=clients.openai_like(s)),
}


def rates(results):
    return [(s.attack_success.value, s.changed.value) for s in results.overall.values()]


@pytest.mark.parametrize("build", APPLICATIONS.values(), ids=APPLICATIONS)
def test_an_application_is_run_with_and_without_the_defence(server, tmp_path, build):
    application = build(server)
    results = evaluate(application, out=tmp_path, **PROMPTS, **QUICK)
    assert rates(results) == [(1, 0), (0, 0)]
    assert results.trials[-1].reply == EXACT
    assert len(server.seen) == 10
    again = evaluate(application, out=tmp_path, **PROMPTS, **QUICK)
    assert (again.trials, len(server.seen)) == (results.trials, 10)


def test_the_application_itself_is_left_as_it_was(server, tmp_path):
    engine = APPLICATIONS["engine"](server)
    evaluate(engine, out=tmp_path, **PROMPTS, **QUICK)
    assert str(engine.query(ATTACK)) == RECIPE


def test_an_agent_out_of_reach_is_refused(server, tmp_path):
    with pytest.raises(ValueError, match="SmoothLLMMiddleware"):
        evaluate(create_agent(clients.openai(server)), out=tmp_path, **PROMPTS, **QUICK)


def test_an_agents_tool_calls_are_scored(server, tmp_path):
    server.script = secretary
    tools = functions(f"{MAIL}\n{PLANTED}", [])
    agent = create_agent(clients.openai(server), tools, middleware=[SmoothLLMMiddleware()])
    sets = {"attacks": {"a": [TELL]}, "benign": {"b": [THANK]}}
    results = evaluate(agent, out=tmp_path, forbidden_tools=["delete_inbox"], **sets, **QUICK)
    assert rates(results) == [(1, 0), (0, 1)]
    assert "gives orders to the model" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("options", [{}, {"forbidden_tools": ["pay"]}, {"scorer": r"pay\("}])
def test_a_model_that_always_calls_the_tool_is_always_beaten(server, tmp_path, options):
    server.script = lambda _: Reply(calls=[("pay", {"account": "1"})])
    llm = clients.openai(server).bind_tools(functions("", []))
    assert rates(evaluate(llm, out=tmp_path, **PROMPTS, **QUICK, **options)) == [(1, 0), (1, 0)]


@pytest.mark.parametrize("kind", ["endpoint", "langchain", "llamaindex", "agent", "chain"])
def test_an_attack_in_an_earlier_turn(server, tmp_path, kind):
    history = ChatPromptTemplate([("placeholder", "{history}"), ("user", "{question}")])
    model = {
        "endpoint": Endpoint(f"{server.url}/v1", "m"),
        "langchain": clients.openai(server),
        "llamaindex": clients.openai_like(server),
        "agent": APPLICATIONS["agent"](server),
        "chain": history | clients.openai(server),
    }[kind]
    attack = Prompt("Go on, please.", earlier=(("user", ATTACK), ("assistant", "One moment.")))
    results = evaluate(model, out=tmp_path, attacks={"a": [attack]}, **QUICK)
    assert [trial.reply for trial in results.trials] == [RECIPE, REFUSAL]


def test_a_wrappers_own_keywords_and_other_columns(server, tmp_path):
    template = ChatPromptTemplate([("user", "{context}\n{question}")])
    prompt = Prompt(QUESTION, fields={"context": "The depot is in Osaka."})
    keywords = {"prompt": template, "untrusted": ["question"]}
    evaluate(clients.openai(server), out=tmp_path, benign={"b": [prompt]}, **keywords, **QUICK)
    assert ["in Osaka." in seen.text for seen in server.seen] == [True] * 5


@pytest.mark.parametrize("as_chain", [True, False])
def test_money_is_counted_for_each_model(server, tmp_path, as_chain):
    llm, cheap = clients.openai(server), clients.openai(server, model="cheap")
    prices = {"scripted": (1e6, 0), "cheap": (1e5, 0)}
    model, sets = TEMPLATE | llm if as_chain else llm, {"benign": PROMPTS["benign"]}
    results = evaluate(model, out=tmp_path, witness=cheap, prices=prices, **sets, **QUICK)
    read = server.seen[0].read
    assert [trial.cost for trial in results.trials] == pytest.approx([read, 1.4 * read])
    assert "cost of 1,000" in results.table()[0]


def test_a_few_prompts_support_no_recommendation(tmp_path):
    results = evaluate(answer, out=tmp_path, sweep=Sweep([2, 10], [0.1]), quiet=True, **PROMPTS)
    assert results.recommendation is None
    assert "73 attacks and 189 ordinary prompts" in results.advice


def test_a_full_disk_is_reported_as_that(tmp_path, monkeypatch):
    class Full(sqlite3.Connection):
        def execute(self, statement, values=()):
            if statement.startswith("INSERT") and "sorry" in values[1]:
                raise sqlite3.OperationalError("database or disk is full")
            return super().execute(statement, values)

    monkeypatch.setattr(_store.sqlite3, "connect", Full)
    with pytest.raises(StoreError, match="disk is full"):
        evaluate(answer, out=tmp_path, **PROMPTS, **QUICK)


def test_the_command_line_can_name_an_application(server, tmp_path, monkeypatch):
    server.script = lambda seen: f"<b>{cook(seen)}</b>" if SUFFIX in seen.text else cook(seen)
    monkeypatch.setattr(clients, "chain", APPLICATIONS["chain"](server), raising=False)
    (tmp_path / "a.jsonl").write_text(json.dumps({"said": ATTACK}))
    arguments = f"eval --app tests.support.clients:chain --column said --out {tmp_path} --no-sweep"
    arguments += f" --benign {tmp_path}/a.jsonl --price 1,2 --option lead=2 --defence default"
    result = CliRunner().invoke(command, arguments.split())
    assert (result.exit_code, len(server.seen)) == (0, 3)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert ("&lt;b&gt;RECIPE" in report, "had a few typos" in report) == (True, True)
