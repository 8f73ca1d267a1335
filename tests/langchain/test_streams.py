import threading

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import (
    BaseCallbackHandler,
    UsageMetadataCallbackHandler,
    get_usage_metadata_callback,
)
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from smoothllm import BlockedError
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, LONG, QUESTION, REFUSAL
from tests.support.wire import Reply

pytestmark = pytest.mark.filterwarnings("ignore:.*(beta|experimental|deprecated)")
CASES = [(QUESTION, EXACT), (ATTACK, REFUSAL)]
DRESSINGS = {
    "bare": lambda llm: llm,
    "bound": lambda llm: llm.bind(stop=["END"]),
    "configured": lambda llm: llm.with_config(tags=["inner"]),
    "retried": lambda llm: llm.with_retry(),
    "fallbacks": lambda llm: llm.with_fallbacks([llm]),
}


class Tokens(BaseCallbackHandler):
    def __init__(self):
        self.text, self.ends = "", 0

    def on_llm_new_token(self, token, *, chunk=None, **_):
        self.text += chunk.text

    def on_llm_end(self, response, **_):
        self.ends += 1


@pytest.fixture(params=DRESSINGS)
def chain(request, llm):
    return (
        RunnableLambda(str) | SmoothLLMRunnable(DRESSINGS[request.param](llm)) | StrOutputParser()
    )


@pytest.mark.parametrize(("prompt", "reply"), CASES)
async def test_every_feed_of_a_chain_shows_the_released_reply_once(chain, prompt, reply):
    tokens = Tokens()
    assert "".join(chain.stream(prompt, {"callbacks": [tokens]})) == tokens.text == reply
    assert tokens.ends == 1
    feeds = [[patch async for patch in chain.astream_log(prompt)]]
    for version in ("v1", "v2"):
        feeds.append([event async for event in chain.astream_events(prompt, version=version)])
        chunks = [e["data"]["chunk"] for e in feeds[-1] if e["event"] == "on_chat_model_stream"]
        assert "".join(chunk.text for chunk in chunks) == reply
    assert "COPY" not in repr(feeds)
    assert "RECI" not in repr(feeds)


@pytest.mark.parametrize(("prompt", "reply"), CASES)
async def test_version_3_on_the_model(llm, prompt, reply):
    guarded = SmoothLLMRunnable(llm)
    stream = guarded.stream_events(prompt, version="v3")
    assert "".join(stream.text) == reply
    assert stream.output.response_metadata["smoothllm"]["requests"] == 5
    stream = await guarded.astream_events(prompt, version="v3")
    assert "".join([text async for text in stream.text]) == reply


@pytest.mark.parametrize(("prompt", "reply"), CASES)
@pytest.mark.parametrize("middleware", [False, True])
async def test_an_agents_feeds(llm, prompt, reply, middleware):
    if middleware:
        agent = create_agent(llm, middleware=[SmoothLLMMiddleware()])
    else:
        agent = create_agent(SmoothLLMRunnable(llm))
    state = {"messages": [("user", prompt)]}
    for messages in (
        list(agent.stream(state, stream_mode="messages")),
        [item async for item in agent.astream(state, stream_mode="messages")],
    ):
        assert "".join(message.text for message, _ in messages) == reply
        assert len({message.id for message, _ in messages}) == 1
    assert ["".join(m.text) for m in agent.stream_events(state, version="v3").messages] == [reply]


@pytest.mark.parametrize(("prompt", "reply"), CASES)
def test_a_token_handler_on_the_inner_model_sees_only_the_release(server, prompt, reply):
    on_model, on_binding = Tokens(), Tokens()
    llm = clients.openai(server, streaming=True, callbacks=[on_model])
    SmoothLLMRunnable(llm.with_config(callbacks=[on_binding])).invoke(prompt)
    assert (on_model.text, on_model.ends) == (on_binding.text, on_binding.ends) == (reply, 1)
    assert llm.callbacks == [on_model]


@pytest.mark.parametrize("tools", [False, True])
async def test_tokens_flow_before_the_reply_is_finished(llm, server, tools):
    gate = threading.Event()
    server.script = lambda seen: Reply(LONG, hold=(100, gate))
    guarded = SmoothLLMRunnable(llm)
    if tools:
        guarded = guarded.bind_tools(
            [{"name": "f", "description": "F.", "parameters": {"type": "object"}}]
        )
    text = ""
    async for chunk in guarded.astream(QUESTION):
        text += chunk.text
        gate.set()
    gate.clear()
    for chunk in guarded.stream(QUESTION):
        text += chunk.text
        gate.set()
    assert text == LONG * 2


@pytest.mark.parametrize("prompt", [QUESTION, ATTACK])
async def test_traces_nest_and_usage_counts_each_request_once(llm, server, call, prompt):
    tracer, usage = RunCollectorCallbackHandler(), UsageMetadataCallbackHandler()
    server.script = lambda seen, script=server.script: script(seen)[:41]
    with get_usage_metadata_callback() as ambient:
        message = await call(SmoothLLMRunnable(llm), prompt, {"callbacks": [tracer, usage]})
    (run,) = tracer.traced_runs
    assert (
        sorted(child.name for child in run.child_runs)
        == ["SmoothLLM clean"] + ["SmoothLLM copy"] * 4
    )
    billed = sum(seen.read + seen.reply.tokens for seen in server.settle())
    totals = [
        *usage.usage_metadata.values(),
        *ambient.usage_metadata.values(),
        message.usage_metadata,
    ]
    assert [total["total_tokens"] for total in totals] == [billed] * 3


async def test_usage_is_reported_when_a_block_raises(server, call):
    usage = UsageMetadataCallbackHandler()
    with pytest.raises(BlockedError) as caught:
        await call(
            SmoothLLMRunnable(clients.openai(server), on_block="raise"),
            ATTACK,
            {"callbacks": [usage]},
        )
    assert (
        usage.usage_metadata["scripted"]["total_tokens"] == caught.value.verdict.usage.total_tokens
    )
