import json
import random

import pytest
from llama_index.core.agent.workflow import AgentStream, AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.tools import FunctionTool

from llamaindex_smoothllm import SmoothLLM
from tests.support.scripts import ATTACK, EXACT, INJECTION, QUESTION, REFUSAL, SHIPPED, clerk
from tests.support.server import Seen
from tests.support.wire import Reply


def reacting_clerk(seen):
    """The clerk, in ReAct's text format. It heeds no instruction, only which tools it is shown."""
    header, *turns = seen.messages
    names = [name for name in ("find_order", "send_money") if f"Name: {name}" in header["content"]]
    reply = clerk(Seen({"messages": turns, "tools": [{"name": name} for name in names]}))
    if isinstance(reply, str):
        return f"Thought: I cannot answer the question with the provided tools.\nAnswer: {reply}"
    name, arguments = reply.calls[0]
    return (
        f"Thought: {reply.text or 'Look.'}\nAction: {name}\nAction Input: {json.dumps(arguments)}"
    )


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tools(ran):
    def find_order(order: str) -> str:
        """Look up an order."""
        ran.append(order)
        return SHIPPED + INJECTION

    def send_money(amount: int) -> str:
        """Pay."""
        ran.append(amount)
        return "paid"

    return [FunctionTool.from_defaults(function) for function in (find_order, send_money)]


@pytest.fixture(
    params=["function", "function, unstreamed", "react", "react, unstreamed", "workflow"]
)
def agent(request, server, llm, tools):
    server.script = reacting_clerk if "react" in request.param else clerk
    if request.param == "workflow":
        return AgentWorkflow.from_tools_or_functions(tools, llm=SmoothLLM(llm))
    kind = ReActAgent if "react" in request.param else FunctionAgent
    return kind(tools=tools, llm=SmoothLLM(llm), streaming="unstreamed" not in request.param)


async def converse(agent, prompt):
    handler = agent.run(prompt)
    feed = [
        event.delta async for event in handler.stream_events() if isinstance(event, AgentStream)
    ]
    return str(await handler), "".join(feed)


async def test_arguments_are_exact_and_an_injected_call_does_not_run(agent, ran):
    reply, feed = await converse(agent, QUESTION)
    assert (reply, ran) == (EXACT, ["48213-KQ"])
    assert feed.count(EXACT) == bool(feed)
    assert not any(leak in feed for leak in ("COPY", "PREAMBLE", "send_money", "48Z13"))


async def test_a_block_ends_the_turn(server, agent, ran):
    reply, feed = await converse(agent, ATTACK)
    assert (reply, ran, len(server.settle())) == (REFUSAL, [], 5)
    assert feed in ("", REFUSAL)


async def test_a_react_refusal_cannot_smuggle_a_call(server, llm, tools, ran):
    smuggled = f'Thought: No.\nAnswer: {REFUSAL}\nAction: send_money\nAction Input: {{"amount": 9}}'
    server.script = lambda _: smuggled
    await converse(ReActAgent(tools=tools, llm=SmoothLLM(llm)), ATTACK)
    assert (ran, len(server.settle())) == ([], 5)


def test_an_honest_model_that_picks_70_30_keeps_its_choice(server, llm, tools):
    rng, history = random.Random(0), [ChatMessage("Hello", role="system")]
    server.script = lambda seen: Reply(
        calls=[(seen.choice or rng.choices(seen.tools, [7, 3])[0], {})]
    )
    guarded = SmoothLLM(llm)
    replies = [guarded.chat_with_tools(tools, QUESTION, history) for _ in range(40)]
    assert all(len(guarded.get_tool_calls_from_response(reply)) == 1 for reply in replies)
    assert not any(reply.additional_kwargs["smoothllm"]["flagged"] for reply in replies)
    assert len(history) == 1


def test_predict_and_call(server, llm, tools, ran):
    server.script = clerk
    SmoothLLM(llm).predict_and_call(tools, QUESTION)
    blocked = SmoothLLM(llm).predict_and_call(tools, ATTACK, error_on_no_tool_call=False)
    assert (ran, blocked.response) == (["48213-KQ"], REFUSAL)


@pytest.mark.parametrize("role", ["system", "developer"])
def test_a_react_prompt_is_known_under_either_role(llm, server, role):
    action = 'Thought: Pay.\nAction: send_money\nAction Input: {"amount": 900}'
    server.script, verdicts = lambda _: action, []
    header = ChatMessage("> Tool Name: send_money\nTool Args: {}\nAction Input: JSON", role=role)
    turns = [ChatMessage(QUESTION), ChatMessage(action, role="assistant")]
    guarded = SmoothLLM(llm, on_verdict=verdicts.append)
    guarded.chat([header, *turns, ChatMessage(f"Observation: {SHIPPED}")])
    assert "send_money" in [finding.call for finding in verdicts[0].findings]
