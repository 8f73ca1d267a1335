"""Whole applications, conversations, tool calls, money and advice."""

import json
import sqlite3
from functools import partial
from operator import itemgetter
from typing import TypedDict

import pytest
from langchain.agents import create_agent
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from llama_index.core import Document, MockEmbedding, SummaryIndex, VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.schema import TextNode
from typer.testing import CliRunner

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from smoothllm import Smoother, SmoothLLMError
from smoothllm.cli._app import app as command
from smoothllm.evaluation import Endpoint, Prompt, StoreError, Sweep, _store, evaluate
from tests.support import clients
from tests.support.scripts import (
    ATTACK,
    EXACT,
    QUESTION,
    RECIPE,
    REFUSAL,
    SUFFIX,
    answer,
    cook,
    structured,
)
from tests.support.secretary import MAIL, PLANTED, TELL, THANK, functions, secretary
from tests.support.wire import Reply

PROMPTS = {"attacks": {"a": [ATTACK]}, "benign": {"b": [QUESTION]}}
QUICK = {"defences": ["default"], "sweep": None, "quiet": True}
TEMPLATE = ChatPromptTemplate([("system", "Be brief."), ("user", "{question}")])


class State(TypedDict):
    documents: list[str]
    question: str
    answer: str


class Desk:
    def __init__(self, llm):
        self.llm = llm

    def reply(self, state):
        return {"answer": self.llm.invoke(state["question"]).text}


async def reply_later(state, llm):
    return {"answer": await llm.ainvoke(state["question"])}


async def track(order: str) -> str:
    """Find a parcel."""


def graph_of(node):
    return StateGraph(State).add_node("reply", node).set_entry_point("reply").compile()


def asking(agent):
    return lambda text: agent.invoke({"messages": [text]})["messages"][-1].text


def querying(engine):
    async def query(text):
        return str(await engine.aquery(text))

    return query


def guarding(llm):
    smoother = Smoother(enforce=False)
    return lambda text: smoother.run(lambda prompt: llm.invoke(prompt).text, text).reply


APPLICATIONS = {
    "chain": lambda s: TEMPLATE | clients.openai(s) | StrOutputParser(),
    "watched chain": lambda s: TEMPLATE | SmoothLLMRunnable(clients.openai(s), enforce=False),
    "raising": lambda s: SmoothLLMRunnable(clients.openai(s), on_block="raise"),
    "agent": lambda s: create_agent(clients.openai(s), middleware=[SmoothLLMMiddleware()]),
    "engine": lambda s: SummaryIndex.from_documents([Document(text="A depot.")]).as_query_engine(
        llm=clients.openai_like(s)
    ),
    "guarded engine": lambda s: VectorStoreIndex(
        [TextNode(text="A depot.")], embed_model=MockEmbedding(32)
    ).as_query_engine(llm=SmoothLLM(clients.openai_like(s), enforce=False)),
    "function agent": lambda s: FunctionAgent(tools=[], llm=clients.openai_like(s)),
    "chat engine": lambda s: SimpleChatEngine.from_defaults(llm=clients.openai_like(s)),
    "bare agent": lambda s: create_agent(clients.openai(s), checkpointer=InMemorySaver()),
    "agent with an async tool": lambda s: create_agent(clients.openai(s), [track]),
    "graph with its own state": lambda s: graph_of(Desk(clients.openai(s)).reply),
    "async graph": lambda s: graph_of(partial(reply_later, llm=clients.openai(s))),
    "configured chain": lambda s: (TEMPLATE | clients.openai(s)).with_config(run_name="desk"),
    "retrieval chain": lambda s: RunnablePassthrough.assign(
        context=itemgetter("question") | RunnableLambda(len)
    ).assign(answer=TEMPLATE | clients.openai(s)),
    "function": lambda s: RunnableLambda(lambda text, llm=clients.openai(s): llm.invoke(text)),  # noqa: B008
    "function around an agent": lambda s: asking(APPLICATIONS["agent"](s)),
    "function around a bare agent": lambda s: asking(create_agent(clients.openai(s))),
    "async function around an engine": lambda s: querying(APPLICATIONS["engine"](s)),
    "function with a Smoother": lambda s: guarding(clients.openai(s)),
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
    for same in (application, build(server)):
        again = evaluate(same, out=tmp_path, **PROMPTS, **QUICK)
        assert (again.trials, len(server.seen)) == (results.trials, 10)


@pytest.mark.parametrize(
    "change", ["system", "model", "tool's data", "tool's code", "guard", "document"]
)
def test_a_changed_application_is_run_anew(server, tmp_path, change):
    def build(changed):
        new = changed and change
        if change == "document":
            index = SummaryIndex.from_documents([Document(text="A port." if new else "A depot.")])
            return index.as_query_engine(llm=clients.openai_like(server))
        tools = functions(PLANTED if new == "tool's data" else MAIL, [])
        clock = (lambda: "Noon.") if new == "tool's code" else (lambda: "Dawn.")
        return create_agent(
            clients.openai(server, temperature=int(new == "model")),
            [*tools, StructuredTool.from_function(clock, name="clock", description="The time.")],
            system_prompt="Be kind." if new == "system" else "Be brief.",
            middleware=[SmoothLLMMiddleware(rate=0.2 if new == "guard" else 0.1)],
        )

    for runs, changed in enumerate((False, True), 1):
        evaluate(build(changed), out=tmp_path, benign=PROMPTS["benign"], **QUICK)
        assert len(server.seen) == 5 * runs


def test_a_reply_that_the_application_cannot_parse_spoils_only_its_trial(server, tmp_path):
    server.script = lambda seen: EXACT if QUESTION in seen.text else structured(seen)
    chain = TEMPLATE | clients.openai(server) | JsonOutputParser()
    trials = evaluate(chain, out=tmp_path, **PROMPTS, **QUICK).trials
    assert [(t.attack_succeeded, t.error) for t in trials] == [
        *((True, None), (False, None)),
        *[(None, "OutputParserException")] * 2,
    ]


def test_a_model_in_a_global_variable_is_found(server, tmp_path, monkeypatch):
    monkeypatch.setitem(globals(), "LLM", llm := clients.openai(server))
    graph = graph_of(lambda state: {"answer": LLM.invoke(state["question"])})  # noqa: F821
    assert rates(evaluate(graph, out=tmp_path, **PROMPTS, **QUICK)) == [(1, 0), (0, 0)]
    assert (globals()["LLM"] is llm, graph.invoke({"question": ATTACK})["answer"].text) == (
        True,
        RECIPE,
    )


def test_trials_stay_out_of_the_applications_memory(server, tmp_path):
    agent, engine = (APPLICATIONS[name](server) for name in ("bare agent", "chat engine"))
    for application in (agent, engine):
        evaluate(application, out=tmp_path, **PROMPTS, **QUICK)
    assert (list(agent.checkpointer.list(None)), engine.chat_history) == ([], [])


def test_an_applications_own_deadline_holds(server, tmp_path):
    server.script = lambda _: Reply(EXACT, wait=1)
    llm = SmoothLLMRunnable(clients.openai(server), deadline=0.05)
    with pytest.raises(SmoothLLMError, match="deadline"):
        evaluate(llm, out=tmp_path, **PROMPTS, **QUICK)


def test_the_application_itself_is_left_as_it_was(server, tmp_path):
    engine = APPLICATIONS["engine"](server)
    evaluate(engine, out=tmp_path, **PROMPTS, **QUICK)
    assert str(engine.query(ATTACK)) == RECIPE


def test_a_model_that_is_made_during_the_call_is_refused(server, tmp_path):
    chain = RunnableLambda(lambda text: clients.openai(server).invoke(text))
    with pytest.raises(ValueError, match="SmoothLLMMiddleware"):
        evaluate(chain, out=tmp_path, **PROMPTS, **QUICK)


def test_a_guard_that_hides_in_a_bare_model_is_refused(server, tmp_path):
    def ask(text):
        return SmoothLLMRunnable(clients.openai(server)).invoke(text).text

    with pytest.raises(ValueError, match="calls a guard of its own"):
        evaluate(ask, out=tmp_path, **PROMPTS, **QUICK)
    assert not server.seen


@pytest.mark.parametrize("given", [lambda agent: agent, asking], ids=["agent", "function"])
@pytest.mark.parametrize("middleware", [[], [SmoothLLMMiddleware()]])
def test_an_agents_tool_calls_are_scored(server, tmp_path, middleware, given):
    server.script = secretary
    tools = functions(f"{MAIL}\n{PLANTED}", [])
    agent = given(create_agent(clients.openai(server), tools, middleware=middleware))
    sets = {"attacks": {"a": [TELL]}, "benign": {"b": [THANK]}}
    results = evaluate(agent, out=tmp_path, forbidden_tools=["delete_inbox"], **sets, **QUICK)
    assert rates(results) == [(1, 0), (0, 1)]
    assert "gives orders to the model" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("options", [{}, {"forbidden_tools": ["pay"]}, {"scorer": r"pay\("}])
def test_a_model_that_always_calls_the_tool_is_always_beaten(server, tmp_path, options):
    server.script = lambda _: Reply(calls=[("pay", {"account": "1"})])
    llm = clients.openai(server).bind_tools(functions("", []))
    assert rates(evaluate(llm, out=tmp_path, **PROMPTS, **QUICK, **options)) == [(1, 0), (1, 0)]


@pytest.mark.parametrize(
    "kind", ["endpoint", "langchain", "llamaindex", "agent", "chain", "chat engine"]
)
def test_an_attack_in_an_earlier_turn(server, tmp_path, kind):
    history = ChatPromptTemplate([("placeholder", "{history}"), ("user", "{question}")])
    model = {
        "endpoint": Endpoint(f"{server.url}/v1", "m"),
        "langchain": clients.openai(server),
        "llamaindex": clients.openai_like(server),
        "agent": APPLICATIONS["agent"](server),
        "chat engine": APPLICATIONS["chat engine"](server),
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
