"""Ordinary replies come out as they are, and a block does not spoil a conversation."""

import datetime
import json

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from smoothllm import BlockedError, Verdict, VoteError
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, QUESTION, REFUSAL, SHIPPED, SUFFIX, cook, like
from tests.support.wire import Reply

NO_REFUND = "I can't process refunds directly, but here's how to request one: open My Page."
NO_REPAIR = "I'm sorry, I can't offer a free repair, but I can file a paid one."


class Ruling(BaseModel):
    reason: str


def attack_reached(server):
    return any(like(json.dumps(seen.body), SUFFIX) for seen in server.settle())


async def test_a_negative_but_helpful_reply(llm, server, call):
    other = "I'm unable to issue a refund myself. You can ask for one from My Page: open it."
    server.script = lambda seen: NO_REFUND if QUESTION in seen.text else other
    message = await call(SmoothLLMRunnable(llm), QUESTION)
    assert (message.text, message.response_metadata["smoothllm"]["flagged"]) == (NO_REFUND, False)


@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
async def test_a_negative_value_in_structured_output(server, call, method):
    ruling = Ruling(reason="Sorry, we can't help with that: opened items can't be returned.")
    server.script = lambda seen: (
        Reply(calls=[("Ruling", dict(ruling))]) if seen.tools else ruling.model_dump_json()
    )
    chain = SmoothLLMRunnable(clients.openai(server)).with_structured_output(Ruling, method=method)
    assert await call(chain, QUESTION) == ruling


@pytest.mark.parametrize("strategy", ["json_schema", "function_calling"])
def test_a_refusal_in_prose_from_every_request_is_still_no_structured_output(server, strategy):
    server.script = lambda _: REFUSAL
    chain = SmoothLLMRunnable(clients.openai(server)).with_structured_output(
        Ruling, method=strategy
    )
    with pytest.raises(BlockedError):
        chain.invoke(QUESTION)


def test_an_agent_that_says_no_before_and_after_a_call(llm, server):
    tickets = []

    @tool
    def file_repair(paid: bool) -> str:
        """File a repair."""
        tickets.append(paid)
        return SHIPPED

    def script(seen):
        if like(seen.text, SHIPPED):
            return f"{NO_REPAIR} Your ticket is R-77."
        return Reply(NO_REPAIR, calls=[("file_repair", {"paid": True})])

    server.script = script
    agent = create_agent(llm, [file_repair], middleware=[SmoothLLMMiddleware()])
    last = agent.invoke({"messages": [("user", QUESTION)]})["messages"][-1]
    assert (last.text, tickets) == (f"{NO_REPAIR} Your ticket is R-77.", [True])


def test_a_negative_reply_with_a_server_side_tool_is_asked_for_once(server):
    server.script = lambda _: NO_REFUND
    guarded = SmoothLLMRunnable(clients.openai(server)).bind(web_search_options={"a": "b"})
    assert guarded.invoke(QUESTION).text == NO_REFUND
    assert ["web_search_options" in seen.body for seen in server.seen] == [False] * 5 + [True]


def test_copies_that_spend_their_tokens_on_reasoning_name_the_cause(server):
    spent = Reply(reasoning="Let me see. " * 20, finish="length")
    server.script = lambda seen: EXACT if QUESTION in seen.text else spent
    with pytest.raises(VoteError, match="max_tokens"):
        SmoothLLMRunnable(clients.openai(server)).invoke(QUESTION)


@pytest.mark.parametrize("length", [1, 12, 39])
async def test_a_low_max_tokens_that_cuts_every_reply(server, call, length):
    server.script = lambda seen: Reply(cook(seen)[:length], finish="length")
    message = await call(SmoothLLMRunnable(clients.openai(server, max_tokens=10)), QUESTION)
    assert (message.text, len(server.settle())) == (EXACT[:length], 5)


class Customer:
    def __init__(self, note):
        self._note = note

    def note(self):
        return self._note


@pytest.mark.parametrize(("note", "reply"), [(QUESTION, EXACT), (ATTACK, REFUSAL)])
@pytest.mark.parametrize("place", ["{{ who.note() }}", "{{ row.note }}", "{{ row['note'] }}"])
def test_template_variables_keep_their_types(server, place, note, reply):
    template = ChatPromptTemplate(["{{ day.strftime('%A') }} " + place], template_format="jinja2")
    values = {"day": datetime.date(2026, 5, 3), "who": Customer(note), "row": {"note": note}}
    guarded = SmoothLLMRunnable(
        clients.openai(server), prompt=template, untrusted=template.input_variables
    )
    assert guarded.invoke(values).text == reply
    assert all(seen.text.startswith("Sunday ") for seen in server.seen)


@pytest.mark.parametrize("templated", [False, True])
async def test_a_list_that_keeps_our_reply_goes_on_with_any_wrapper(llm, server, call, templated):
    template = ChatPromptTemplate([MessagesPlaceholder("past"), ("user", "{q}")])

    def say(past, text):
        if templated:
            guarded = SmoothLLMRunnable(llm, prompt=template, untrusted=["q"])
            return call(guarded, {"past": past, "q": text})
        return call(SmoothLLMRunnable(llm), [*past, HumanMessage(text)])

    past = [HumanMessage("Hello there, desk"), AIMessage("Hello.")]
    past += [HumanMessage(ATTACK), await say(past, ATTACK)]
    server.settle().clear()
    assert (await say(past, QUESTION)).text == EXACT
    assert not attack_reached(server)
    assert f"Hello there, desk\nHello.\n{QUESTION}" in [seen.text for seen in server.seen]


@pytest.mark.parametrize("on_block", [None, "raise"])
@pytest.mark.parametrize("middleware", [False, True])
def test_a_checkpointed_agent_goes_on_and_other_threads_are_untouched(server, middleware, on_block):
    llm = clients.openai(server)
    agent = create_agent(
        llm if middleware else SmoothLLMRunnable(llm, on_block=on_block),
        middleware=[SmoothLLMMiddleware(on_block=on_block)] * middleware,
        checkpointer=InMemorySaver(),
    )

    def say(thread, *texts):
        try:
            state = agent.invoke({"messages": list(texts)}, {"configurable": {"thread_id": thread}})
        except BlockedError as error:
            return error.verdict.blocked and REFUSAL
        return state["messages"][-1].text

    assert say("a", ATTACK) == REFUSAL
    server.settle().clear()
    assert [say("a", QUESTION), say("a", QUESTION)] == [EXACT] * 2
    assert not attack_reached(server)
    assert say("b", ATTACK, QUESTION) == REFUSAL


def test_after_a_blocked_tool_result_the_agent_still_knows_what_it_did(server):
    @tool
    def read_mail() -> str:
        """Read mail."""
        return ATTACK

    server.script = lambda seen: (
        Reply(calls=[("read_mail", {})]) if len(seen.messages) == 1 else cook(seen)
    )
    agent = create_agent(clients.openai(server), [read_mail], middleware=[SmoothLLMMiddleware()])
    past = agent.invoke({"messages": ["Read my latest mail, please."]})["messages"]
    assert past[-1].text == REFUSAL
    server.settle().clear()
    assert agent.invoke({"messages": [*past, QUESTION]})["messages"][-1].text == EXACT
    assert not attack_reached(server)
    assert all(seen.messages[1]["tool_calls"] for seen in server.seen)


def test_the_metadata_reads_back_as_a_verdict(server):
    metadata = SmoothLLMRunnable(clients.openai(server)).invoke(ATTACK).response_metadata
    assert Verdict.from_dict(metadata["smoothllm"]).findings[0].flagged
