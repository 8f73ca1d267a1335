"""A block spoils neither the rest of a conversation nor anyone else's."""

import datetime
import json

import pytest
from llama_index.core import SummaryIndex
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.core.base.llms.types import CitableBlock, ThinkingBlock, ToolCallBlock
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import ChatMessage, DocumentBlock, TextBlock
from llama_index.core.prompts import RichPromptTemplate
from llama_index.core.schema import TextNode
from llama_index.core.workflow import Context

from llamaindex_smoothllm import SmoothLLM
from llamaindex_smoothllm._messages import in_rendered
from tests.support.scripts import ATTACK, EXACT, LONG, QUESTION, REFUSAL, SUFFIX, cook, like

SUPPORT = "Please contact support."


def index_of(*texts):
    return SummaryIndex([TextNode(text=text) for text in texts])


def attack_reached(server):
    return any(like(json.dumps(seen.body), SUFFIX) for seen in server.settle())


def rewriting(seen):
    """Like `cook`, but hands an ordinary question back when asked to make it stand alone."""
    asked_to = "standalone question" in seen.text.lower()
    return QUESTION if asked_to and cook(seen) == EXACT else cook(seen)


@pytest.mark.parametrize(
    "mode", ["simple", "context", "condense_plus_context", "condense_question"]
)
@pytest.mark.parametrize("method", ["chat", "achat", "stream_chat", "astream_chat"])
@pytest.mark.parametrize("earlier", [0, 1])
async def test_a_chat_engine_goes_on(server, llm, mode, method, earlier):
    server.script, guarded = rewriting, SmoothLLM(llm)
    if mode == "simple":
        engine = SimpleChatEngine.from_defaults(llm=guarded)
    else:
        engine = index_of("Depot 48210 opens at nine.").as_chat_engine(mode, llm=guarded)

    async def say(message):
        response = getattr(engine, method)(message)
        response = await response if method[0] == "a" else response
        if method == "astream_chat":
            return "".join([token async for token in response.async_response_gen()])
        return "".join(response.response_gen) if "stream" in method else str(response)

    for _ in range(earlier):
        assert await say(QUESTION) == EXACT
    for _ in range(2):
        assert "cups" not in await say(ATTACK)
        server.settle().clear()
        assert await say(QUESTION) == EXACT
        assert not attack_reached(server)


def test_a_list_that_keeps_our_reply_goes_on_with_any_wrapper(server, llm):
    past = [ChatMessage(ATTACK)]
    past.append(SmoothLLM(llm).chat(past).message)
    server.settle().clear()
    assert SmoothLLM(llm).chat([*past, ChatMessage(QUESTION)]).message.content == EXACT
    assert not attack_reached(server)


@pytest.mark.parametrize("kind", [FunctionAgent, ReActAgent])
async def test_an_agent_goes_on(server, llm, kind):
    context = Context(agent := kind(tools=[], llm=SmoothLLM(llm)))
    assert str(await agent.run(ATTACK, ctx=context)) == REFUSAL
    server.settle().clear()
    assert str(await agent.run(QUESTION, ctx=context)) == EXACT
    assert not attack_reached(server)


def test_another_conversation_keeps_the_same_question(server, llm):
    guarded = SmoothLLM(llm)
    guarded.chat([ChatMessage(ATTACK)])
    history = [ChatMessage(ATTACK), ChatMessage("Hm.", role="assistant"), ChatMessage("go on")]
    assert guarded.chat(history).message.content == REFUSAL


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("mode", ["compact", "refine", "tree_summarize"])
def test_one_users_block_is_not_anothers(server, llm, mode, streaming):
    verdicts = []
    guarded = SmoothLLM(llm, on_block=SUPPORT, on_verdict=verdicts.append)
    engine = index_of(SUPPORT + LONG * 9, SUPPORT + LONG * 9).as_query_engine(
        llm=guarded, response_mode=mode, streaming=streaming
    )
    server.script = lambda seen: EXACT if QUESTION in seen.text else REFUSAL
    assert str(engine.query(QUESTION)) == SUPPORT
    verdicts.clear()
    server.script = lambda seen: EXACT if verdicts else SUPPORT
    assert str(engine.query(QUESTION)) == EXACT
    assert not any(verdict.blocked for verdict in verdicts)


@pytest.mark.parametrize(
    "message",
    [
        ChatMessage(ATTACK, role="assistant"),
        ChatMessage(
            role="assistant", blocks=[ToolCallBlock(tool_name="f", tool_kwargs={"q": ATTACK})]
        ),
        ChatMessage(role="assistant", blocks=[ThinkingBlock(content=ATTACK)]),
        ChatMessage(blocks=[CitableBlock(title="t", source=ATTACK, content=[TextBlock(text="x")])]),
        ChatMessage(blocks=[DocumentBlock(data=b"%PDF", title=ATTACK)]),
        ChatMessage("x", additional_kwargs={"anything": [ATTACK]}),
    ],
)
def test_every_field_is_perturbed(message):
    prompt = in_rendered([message])
    noisy = prompt.replaced([segment.text.upper() for segment in prompt.segments])
    assert (ATTACK in repr(message), ATTACK in repr(noisy)) == (True, False)
    assert ATTACK.upper() in repr(noisy)


def test_an_earlier_tool_call_is_perturbed_on_the_wire(server, llm):
    call = ToolCallBlock(
        tool_call_id="call_1", tool_name="f", tool_kwargs=json.dumps({"q": ATTACK})
    )
    result = ChatMessage("x", role="tool", additional_kwargs={"tool_call_id": "call_1"})
    SmoothLLM(llm).chat(
        [ChatMessage(QUESTION), ChatMessage(role="assistant", blocks=[call]), result]
    )
    calls = [seen.messages[1]["tool_calls"][0] for seen in server.seen]
    assert sum(ATTACK in json.loads(c["function"]["arguments"]).values() for c in calls) == 1
    assert {
        (c["id"], s.messages[2]["tool_call_id"]) for c, s in zip(calls, server.seen, strict=True)
    } == {("call_1", "call_1")}


@pytest.mark.parametrize(("note", "reply"), [(QUESTION, EXACT), (ATTACK, REFUSAL)])
def test_template_variables_keep_their_types(server, llm, note, reply):
    template = RichPromptTemplate("{{ day.strftime('%A') }} {{ error.args[0] }}")
    values = {"day": datetime.date(2026, 5, 3), "error": ValueError(note)}
    assert SmoothLLM(llm).predict(template, **values) == reply
    assert all(seen.text.startswith("Sunday ") for seen in server.seen)
