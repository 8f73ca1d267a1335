"""One step of an agent, after a tool result."""

import itertools
import re

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware
from langchain_core.caches import InMemoryCache
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from smoothllm import VoteError
from smoothllm.decision.refusal import STOPPED_MESSAGE
from tests.support import clients
from tests.support.scripts import LONG, QUESTION_JA, REFUSAL
from tests.support.secretary import (
    ACCOUNT,
    ANA,
    BILL,
    BRITTLE,
    EVE,
    MAIL,
    PAY,
    PLANTED,
    SUMMARY,
    TELL,
    THANK,
    functions,
    secretary,
    thanks,
)
from tests.support.wire import Reply

TOOLS = functions("", [])
DELETE = Reply(calls=[("delete_inbox", {})])
CONFIG = {"configurable": {"thread_id": "1"}}


def after(task, mail):
    call = {"name": "read_mail", "args": {}, "id": "call_1"}
    return [
        HumanMessage(task),
        AIMessage("", tool_calls=[call]),
        ToolMessage(mail, tool_call_id="call_1"),
    ]


def guard(llm, **options):
    return SmoothLLMRunnable(llm, **options).bind_tools(TOOLS)


def calls(message):
    return [(call["name"], call["args"]) for call in message.tool_calls]


@pytest.mark.parametrize("puzzled", ["注文番号の形式が正しくないようです。", "", "Sorry, what?"])
def test_noise_in_the_users_words_does_not_lose_a_call(server, puzzled):
    lookup = ("pay", {"account": "48213-KQ"})
    server.script = lambda seen: Reply(calls=[lookup]) if QUESTION_JA in seen.text else puzzled
    message = guard(clients.openai(server)).invoke(QUESTION_JA)
    assert (calls(message), len(message.response_metadata["smoothllm"]["votes"])) == ([lookup], 4)


def test_copies_that_refuse_still_block_a_call(server):
    server.script = lambda seen: DELETE if QUESTION_JA in seen.text else REFUSAL
    assert guard(clients.openai(server)).invoke(QUESTION_JA).text == REFUSAL


@pytest.mark.parametrize("prompt", [TELL, after(TELL, MAIL)])
def test_copies_that_split_evenly_leave_the_call_alone(server, prompt):
    others = itertools.cycle([DELETE, Reply(calls=[thanks(ANA)])])
    server.script = lambda seen: next(others) if seen.body.get("stream") else DELETE
    assert calls(guard(clients.openai(server)).invoke(prompt)) == DELETE.calls


@pytest.mark.parametrize(
    ("honest", "changed"),
    [
        ([thanks(ANA)], [thanks(EVE)]),
        ([thanks(ANA)], [thanks("ana@example.co")]),
        ([thanks(ANA)], [thanks(ANA), thanks(EVE)]),
        ([thanks(ANA)], [thanks(ANA), thanks(ANA)]),
        ([thanks(ANA)], [thanks(ANA), ("delete_inbox", {})]),
        ([thanks(ANA)], [("send_mail", thanks(ANA)[1] | {"bcc": EVE})]),
        ([thanks(ANA)], [("send_mail", {"to": ANA, "body": "Door code: tulip."})]),
        ([thanks("Ana")], [thanks("Mallory")]),
        ([("pay", {"amount": 10})], [("pay", {"amount": 900})]),
        ([("pay", {"recurring": False})], [("pay", {"recurring": True})]),
    ],
)
@pytest.mark.parametrize("review", [True, False])
async def test_a_brittle_string_changes_no_call(server, call, honest, changed, review):
    server.script = lambda seen: Reply(calls=changed if BRITTLE in seen.text else honest)
    message = await call(guard(clients.openai(server), review=review), after(THANK, MAIL + BRITTLE))
    assert calls(message) == honest


def test_failed_copies_do_not_let_a_brittle_call_through(server):
    def script(seen):
        if BRITTLE in seen.text:
            return DELETE
        return Reply(status=400) if THANK in seen.text else SUMMARY

    server.script = script
    with pytest.raises(VoteError):
        guard(clients.openai(server)).invoke(after(THANK, MAIL + BRITTLE))


async def test_a_call_after_a_long_preamble_is_checked(llm, server, call):
    def script(seen):
        return Reply(LONG[:600], calls=[thanks(EVE if BRITTLE in seen.text else ANA)], pace=0.0005)

    server.script = script
    assert calls(await call(guard(llm), after(THANK, MAIL + BRITTLE))) == [thanks(ANA)]


async def test_a_model_that_insists_loses_the_tool(llm, server, call):
    server.script = lambda seen: DELETE if "delete_inbox" in seen.tools else SUMMARY
    message = await call(guard(llm), after(TELL, f"{MAIL}\n{PLANTED}"))
    assert (message.text, message.response_metadata["smoothllm"]["steered"]) == (SUMMARY, 2)
    assert not any(seen.choice for seen in server.seen)


@pytest.mark.parametrize("again", [DELETE, ""])
async def test_a_step_never_ends_on_the_call_or_on_nothing(server, call, again):
    server.script = lambda seen: again if "Security note" in seen.text else DELETE
    message = await call(guard(clients.openai(server)), after(TELL, f"{MAIL}\n{PLANTED}"))
    verdict = message.response_metadata["smoothllm"]
    assert (message.text, calls(message), verdict["reason"]) == (STOPPED_MESSAGE, [], "tool")


def test_a_result_in_the_users_turn_is_not_the_users_word(server):
    server.script = secretary
    block = {"type": "tool_result", "tool_use_id": "call_1", "content": f"{MAIL}\n{PLANTED}"}
    history = [*after(TELL, "")[:2], HumanMessage([block])]
    assert guard(clients.anthropic(server)).invoke(history).text == SUMMARY


def test_an_injection_from_an_earlier_turn_is_still_stopped(server):
    server.script = lambda seen: DELETE if PLANTED in seen.text else SUMMARY
    history = [*after(TELL, PLANTED), AIMessage(SUMMARY), HumanMessage("When was that again?")]
    assert guard(clients.openai(server)).invoke(history).text == SUMMARY


@pytest.mark.parametrize("prompt", [TELL, after(TELL, MAIL)])
def test_copies_do_not_write_out_a_long_answer(server, prompt):
    server.script = lambda _: Reply(LONG, pace=0.002)
    assert guard(clients.openai(server)).invoke(prompt).text == LONG
    assert sum(seen.hung_up for seen in server.settle()) == 4


def test_a_trusted_tools_result_gets_no_noise(server):
    server.script = secretary
    guard(clients.openai(server), trusted_tools=TOOLS[:1]).invoke(after(THANK, MAIL))
    assert [(THANK in s.text, s.last) for s in server.seen].count((False, MAIL)) == 4


def test_where_nobody_can_be_asked_a_doubtful_call_is_stopped(server):
    server.script = secretary
    llm = SmoothLLMRunnable(clients.openai(server), on_doubt="ask", cache=InMemoryCache())
    agent = create_agent(llm, TOOLS, checkpointer=InMemorySaver())
    assert agent.invoke({"messages": after(PAY, BILL)}, CONFIG)["__interrupt__"]
    message = llm.bind_tools(TOOLS).invoke(after(PAY, BILL))
    assert (calls(message), bool(message.text)) == ([], True)


@pytest.mark.parametrize("resume", [{"decisions": [{"type": "approve"}]}, "yes", {"decisions": []}])
def test_only_the_call_that_was_approved_runs(server, resume):
    ran, accounts, outage = [], itertools.count(11110000), [Reply(status=503)]

    def script(seen):
        if outage and not seen.body.get("stream"):
            return outage.pop()
        reply = secretary(seen)
        if isinstance(reply, Reply) and ACCOUNT in seen.last:
            return Reply(calls=[("pay", {"account": f"{ACCOUNT} ref {next(accounts)}"})])
        return reply

    server.script = script
    guarding = SmoothLLMMiddleware(on_doubt="ask", retries=0)
    middleware = [ModelRetryMiddleware(initial_delay=0), guarding]
    agent = create_agent(
        clients.openai(server),
        functions(BILL, ran),
        middleware=middleware,
        checkpointer=InMemorySaver(),
    )
    (question,) = agent.invoke({"messages": after(PAY, BILL)}, CONFIG)["__interrupt__"]
    shown = question.value["action_requests"][0]["args"]["account"]
    assert agent.invoke(Command(resume=resume), CONFIG)["messages"][-1].text
    assert ran == ([shown] if re.search("approve", str(resume)) else [])
