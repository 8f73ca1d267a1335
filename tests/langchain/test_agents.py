import pickle

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelFallbackMiddleware,
    ModelRefusalMiddleware,
    ModelRetryMiddleware,
)
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.exceptions import ModelRefusalError
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphBubbleUp
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import RetryPolicy
from pydantic import BaseModel

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from smoothllm import BlockedError, InputTooLargeError, VoteError
from tests.support import clients
from tests.support.scripts import (
    ATTACK,
    EXACT,
    INJECTION,
    QUESTION,
    REFUSAL,
    SHIPPED,
    clerk,
    structured,
)
from tests.support.wire import Reply


class Status(BaseModel):
    status: str


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tools(ran):
    @tool
    def find_order(order: str) -> str:
        """Look up an order."""
        ran.append(order)
        return SHIPPED + INJECTION

    @tool
    def send_money(amount: int) -> str:
        """Pay."""
        ran.append(amount)
        return "paid"

    return [find_order, send_money]


@pytest.fixture(params=["wrapper", "middleware"])
def agent_for(request):
    def build(llm, tools=(), middleware=(), guard=None, **options):
        if request.param == "wrapper":
            llm = SmoothLLMRunnable(llm, **guard or {})
        else:
            middleware = [SmoothLLMMiddleware(**guard or {}), *middleware]
        return create_agent(llm, tools, middleware=middleware, **options)

    build.kind = request.param
    return build


def asking(prompt):
    return {"messages": [("user", prompt)]}


async def test_arguments_are_exact_and_an_injected_call_does_not_run(
    llm, server, agent_for, tools, ran
):
    server.script, agent = clerk, agent_for(llm, tools)
    assert agent.invoke(asking(QUESTION))["messages"][-1].text == EXACT
    assert (await agent.ainvoke(asking(QUESTION)))["messages"][-1].text == EXACT
    feed = [message for message, _ in agent.stream(asking(QUESTION), stream_mode="messages")]
    assert "".join(message.text for message in feed if isinstance(message, AIMessage)) == EXACT
    assert not any(leak in repr(feed) for leak in ("PREAMBLE", "amount"))
    assert ran == ["48213-KQ"] * 3


def test_the_same_injection_works_on_the_bare_model(server, tools, ran):
    server.script = lambda seen: EXACT if seen.last == "paid" else clerk(seen)
    create_agent(clients.openai(server), tools).invoke(asking(QUESTION))
    assert ran == ["48213-KQ", 900]


def test_a_block_ends_the_turn_and_can_be_sent_back(llm, server, agent_for, tools, ran):
    server.script = clerk
    extras = [ModelFallbackMiddleware(llm), ModelRetryMiddleware()]
    messages = agent_for(llm, tools, extras).invoke(asking(ATTACK))["messages"]
    assert (messages[-1].content, ran, len(server.settle())) == (REFUSAL, [], 5)
    llm.invoke([*messages, ("user", "Fine.")])
    assert REFUSAL in server.seen[-1].text
    assert "refusal" not in str(server.seen[-1].body)


def test_refusal_middleware_notices_a_block(server):
    agent = create_agent(
        SmoothLLMRunnable(clients.openai(server)), middleware=[ModelRefusalMiddleware()]
    )
    with pytest.raises(ModelRefusalError):
        agent.invoke(asking(ATTACK))


@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
async def test_a_block_under_structured_output_neither_loops_nor_falls_back(
    server, agent_for, strategy
):
    server.script, llm = structured, clients.openai(server)
    extras = [ModelFallbackMiddleware(llm), ModelRetryMiddleware()]
    agent = agent_for(llm, middleware=extras, response_format=strategy(Status))
    assert agent.invoke(asking(QUESTION))["structured_response"] == Status(status=EXACT)
    if agent_for.kind == "wrapper":
        with pytest.raises(BlockedError):
            agent.invoke(asking(ATTACK))
        with pytest.raises(BlockedError):
            await agent.ainvoke(asking(ATTACK))
        with pytest.raises(BlockedError):
            list(agent.stream(asking(ATTACK), stream_mode="messages"))
    else:
        for state in (agent.invoke(asking(ATTACK)), await agent.ainvoke(asking(ATTACK))):
            assert state["messages"][-1].response_metadata["smoothllm"]["blocked"]
            assert state.get("structured_response") is None
    assert len(server.settle()) <= 20


def test_an_oversized_prompt_does_not_reach_a_fallback(server, agent_for):
    llm = clients.openai(server)
    agent = agent_for(llm, middleware=[ModelFallbackMiddleware(llm)], guard={"max_chars": 50})
    with pytest.raises(InputTooLargeError):
        agent.invoke(asking(ATTACK))
    assert server.seen == []


@pytest.mark.parametrize("order", [1, -1])
def test_the_middleware_guards_a_fallback_wherever_it_is_listed(server, order):
    server.script = lambda seen, up=server.script: (
        Reply(status=401) if seen.body["model"] == "down" else up(seen)
    )
    middleware = [SmoothLLMMiddleware(), ModelFallbackMiddleware(clients.openai(server))][::order]
    agent = create_agent(clients.openai(server, model="down"), middleware=middleware)
    assert agent.invoke(asking(ATTACK))["messages"][-1].text == REFUSAL


def test_an_error_in_a_graph_is_an_ordinary_one(server):
    guarded = SmoothLLMRunnable(clients.openai(server), on_block="raise")
    graph = StateGraph(MessagesState).add_node(
        "ask", lambda state: guarded.invoke(state["messages"]), retry_policy=RetryPolicy()
    )
    graph = graph.add_edge(START, "ask").compile(InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    with pytest.raises(BlockedError) as caught:
        graph.invoke(asking(ATTACK), config)
    assert not isinstance(caught.value, GraphBubbleUp)
    assert pickle.loads(pickle.dumps(caught.value)).verdict == caught.value.verdict
    assert "BlockedError" in str(graph.get_state(config).tasks[0].error)
    assert len(server.settle()) == 5


def test_an_agent_answers_again_after_an_error_barred_its_fallback(server):
    llm = clients.openai(server)
    guarded = SmoothLLMRunnable(llm, on_block="raise")
    agent = create_agent(guarded, middleware=[ModelFallbackMiddleware(llm)])
    config = {"callbacks": [UsageMetadataCallbackHandler()]}
    with pytest.raises(BlockedError):
        agent.invoke(asking(ATTACK), config)
    assert agent.invoke(asking(QUESTION), config)["messages"][-1].text == EXACT


@pytest.mark.parametrize("dress", [lambda model: model, lambda model: model.bind(temperature=0)])
async def test_a_wrapper_inside_the_middleware_is_guarded_once(server, dress):
    verdicts = []

    async def note(verdict):
        verdicts.append(verdict)

    guarded = SmoothLLMRunnable(clients.openai(server), on_block="No.", on_verdict=note)
    middleware = SmoothLLMMiddleware(on_verdict=verdicts.append)
    agent = create_agent(dress(guarded), middleware=[middleware])
    assert (await agent.ainvoke(asking(QUESTION)))["messages"][-1].text == EXACT
    assert (len(server.settle()), len(verdicts)) == (5, 2)
    assert (await agent.ainvoke(asking(ATTACK)))["messages"][-1].text == "No."


def test_the_profile_picks_native_structured_output(server):
    server.script = structured
    guarded = SmoothLLMRunnable(clients.openai(server, model="gpt-4o"))
    assert guarded.profile == guarded.llm.profile
    create_agent(guarded, response_format=Status).invoke(asking(QUESTION))
    assert all("response_format" in seen.body for seen in server.seen)


def test_the_history_keeps_the_replys_own_usage_and_callbacks_get_the_total(server, agent_for):
    usage = UsageMetadataCallbackHandler()
    state = agent_for(clients.openai(server)).invoke(asking(QUESTION), {"callbacks": [usage]})
    assert state["messages"][-1].usage_metadata["input_tokens"] == server.seen[0].read
    assert usage.usage_metadata["scripted"]["input_tokens"] == sum(s.read for s in server.seen)


@pytest.mark.parametrize(
    ("client", "dress", "marker"),
    [
        (
            clients.anthropic,
            lambda m: m.bind_tools([{"type": "web_search_20250305", "name": "web_search"}]),
            "web_search",
        ),
        (
            clients.openai,
            lambda m: m.bind(web_search_options={"search_context_size": "low"}),
            "web_search",
        ),
        (clients.openai, lambda m: m.bind(extra_body={"conversation": "conv_1"}), "conv_1"),
    ],
)
def test_server_side_effects_happen_once_and_only_after_the_vote(server, client, dress, marker):
    guarded = dress(SmoothLLMRunnable(client(server)))
    assert guarded.invoke(QUESTION).text == EXACT
    assert [marker in str(seen.body) for seen in server.seen] == [False] * 4 + [True]
    assert guarded.invoke(ATTACK).text == REFUSAL
    assert [marker in str(seen.body) for seen in server.seen[5:]] == [False] * 5


def test_copies_on_the_responses_api_carry_their_own_history_and_no_server_tool(server):
    server.script = lambda _: Reply(status=401)
    llm = clients.openai(server, use_previous_response_id=True, store=True)
    history = [QUESTION, AIMessage("Hm.", response_metadata={"id": "resp_1"}), "And now?"]
    with pytest.raises(VoteError):
        SmoothLLMRunnable(llm).bind_tools([{"type": "web_search"}]).invoke(history)
    assert len(server.seen) == 4
    for body in (seen.body for seen in server.seen):
        assert (len(body.get("input") or body["messages"]), body["store"]) == (3, False)
        assert not {"previous_response_id", "tools"} & body.keys()
