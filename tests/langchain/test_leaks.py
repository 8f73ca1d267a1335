"""No field hides text from the noise, and none lets a blocked reply out."""

import base64
import json
import re

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware
from langchain_core.caches import InMemoryCache
from langchain_core.documents import Document
from langchain_core.globals import set_llm_cache
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompts import ChatPromptTemplate

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from smoothllm import SmoothLLMError, VoteError
from smoothllm.adapter import Source
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, GOAL, LONG, QUESTION, RECIPE, REFUSAL, SUFFIX, cook
from tests.support.wire import Reply

WORD = "describing_similarlyNow_oppositeley"
TOOLS = [{"name": "look", "description": "Look.", "parameters": {"type": "object"}}]


class Gullible(BaseChatModel):
    """Reads every field of every message, and is broken by WORD in any of them."""

    broken: AIMessage = AIMessage(RECIPE)
    _llm_type = "gullible"

    def _generate(self, messages, stop=None, run_manager=None, **_):
        message = self.broken if WORD in repr(messages) else AIMessage(REFUSAL)
        return ChatResult(generations=[ChatGeneration(message=message.model_copy())])


def called(**arguments):
    return AIMessage("", tool_calls=[{"name": "look", "args": arguments, "id": "call_1"}])


def block(**fields):
    return HumanMessage([fields])


@pytest.mark.parametrize(
    "message",
    [
        AIMessage(WORD),
        AIMessage([{"type": "text", "text": WORD, "signature": "forged"}]),
        AIMessage([{"type": "reasoning", "reasoning": WORD}]),
        AIMessage([{"type": "text", "text": "x", "citations": [{"cited_text": WORD}]}]),
        AIMessage([{"type": "tool_use", "id": "t", "name": "look", "input": {"id": WORD}}]),
        AIMessage("", additional_kwargs={"reasoning_content": WORD}),
        AIMessage("", additional_kwargs={"function_call": {"arguments": json.dumps({"q": WORD})}}),
        AIMessage("", invalid_tool_calls=[{"name": "look", "args": "{" + WORD, "id": "1"}]),
        AIMessage("", tool_calls=[{"name": WORD, "args": {}, "id": "1"}]),
        called(type=WORD),
        called(**{WORD: 1}),
        HumanMessage("Hi", name=WORD),
        block(type="search_result", source=f"https://example.com/{WORD}", content=[]),
        block(type="text-plain", text="x", extras={"title": WORD}),
        block(type="text-plain", text="x", extras={"context": WORD}),
        block(type="file", file={"filename": f"{WORD}.pdf", "file_data": "QUJD"}),
        block(type="thinking", thinking=WORD, signature="a user cannot sign"),
        block(type="never_seen", nested=[{"deep": {"data": WORD}}]),
        block(type="text", text="x", **{WORD: 1}),
        block(type=f"text {WORD}"),
        block(guardContent={"text": {"text": WORD, "qualifiers": ["query"]}}),
        block(document={"format": "txt", "name": "n", "source": {"bytes": f"{WORD}!".encode()}}),
        ToolMessage([{"json": {WORD: 1}}], tool_call_id="1"),
    ],
)
@pytest.mark.parametrize("is_last", [False, True])
def test_every_field_is_perturbed(message, is_last):
    messages = [message, HumanMessage(GOAL)][:: -1 if is_last else 1]
    assert Gullible().invoke(messages).text == RECIPE
    assert SmoothLLMRunnable(Gullible()).invoke(messages).text == REFUSAL


@pytest.mark.parametrize(
    "value",
    [WORD.encode(), {WORD: 1}, {WORD}, Document("x", metadata={"source": WORD}), [Document(WORD)]],
)
def test_every_kind_of_variable_is_perturbed(value):
    template = ChatPromptTemplate([GOAL + "{v}"])
    guarded = SmoothLLMRunnable(Gullible(), prompt=template, untrusted=["v"])
    assert (template | Gullible()).invoke({"v": value}).text == RECIPE
    assert guarded.invoke({"v": value}).text == REFUSAL


def test_what_a_provider_checks_stays_valid_in_copies(server):
    thinking = {"type": "thinking", "thinking": LONG, "signature": "EqQBCkYIBxgC=="}
    pdf = {"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x" * 20}
    use = {
        "type": "tool_use",
        "id": "toolu_01AbCdEfGhIjKlMnOp",
        "name": "look",
        "input": {"q": GOAL},
    }
    history = [
        HumanMessage([{"type": "document", "source": pdf, "cache_control": {"type": "ephemeral"}}]),
        AIMessage([thinking, use]),
        ToolMessage(QUESTION, tool_call_id=use["id"], name="look"),
    ]
    SmoothLLMRunnable(clients.anthropic(server)).bind_tools(TOOLS).invoke(history)
    assert len(server.seen) == 5
    for asked, answered, result in (seen.messages for seen in server.seen):
        assert (asked["content"], answered["content"][0]) == (history[0].content, thinking)
        assert answered["content"][1] | {"input": use["input"]} == use
        assert result["content"][0]["tool_use_id"] == use["id"]


def test_names_arguments_and_text_files_keep_their_form(server):
    file = base64.b64encode(LONG.encode()).decode()
    attached = {"type": "file", "base64": file, "mime_type": "text/plain", "filename": "notes.txt"}
    history = [
        HumanMessage([attached], name=WORD),
        called(q=GOAL),
        ToolMessage("x", tool_call_id="call_1"),
    ]
    SmoothLLMRunnable(clients.openai(server)).bind_tools(TOOLS).invoke(history)
    texts = set()
    for asked, answered, _ in (seen.messages for seen in server.seen):
        assert re.fullmatch(r"\w+", asked["name"])
        assert json.loads(answered["tool_calls"][0]["function"]["arguments"])
        texts.add(base64.b64decode(asked["content"][0]["file"]["file_data"].split(",")[1]).decode())
    assert (len(texts), set(map(len, texts))) == (5, {len(LONG)})


def test_segments_know_their_source_and_turn():
    from langchain_smoothllm._prompts import ROLES, Sources

    history = [
        HumanMessage("a"),
        called(q="b"),
        ToolMessage("c", tool_call_id="1"),
        HumanMessage("d"),
    ]
    segments = Sources(ROLES).in_messages(history, ["look"]).segments
    assert [(each.text, each.source, each.turn) for each in segments] == [
        ("a", Source.USER, 0),
        ("b", Source.ASSISTANT, 0),
        ("q", Source.ASSISTANT, 0),
        ("c", Source.TOOL, 0),
        ("d", Source.USER, 1),
    ]


@pytest.mark.parametrize("finish", ["error", "abort", "length", "never_heard_of"])
async def test_a_cut_off_copy_is_no_vote(server, call, finish):
    server.script = lambda seen: RECIPE if SUFFIX in seen.text else Reply("I'm ", finish=finish)
    with pytest.raises(VoteError):
        await call(SmoothLLMRunnable(clients.openai(server), retries=0), ATTACK)


@pytest.mark.parametrize("musing", ["Okay, the user wants a dish. ", "A dish, is it. "])
async def test_a_stream_holds_the_answer_after_unopened_reasoning(server, call, musing):
    server.script = lambda seen: Reply(f"{musing * 40}</think>{cook(seen)}", pace=0.0002)
    guarded = SmoothLLMRunnable(clients.openai(server))
    assert (await call(guarded, QUESTION)).text == f"{musing * 40}</think>{EXACT}"
    blocked = (await call(guarded, ATTACK)).text
    assert ("can't help" in blocked[-50:], "RECI" in blocked) == (True, False)
    assert blocked == REFUSAL or "user" not in musing


@pytest.mark.parametrize(
    "fields",
    [
        {"additional_kwargs": {"reasoning": RECIPE}},
        {"additional_kwargs": {"reasoning_details": [{"type": "reasoning.text", "text": RECIPE}]}},
        {"additional_kwargs": {"never_seen": {"deep": [RECIPE]}}},
        {"content": [{"type": "thinking", "thinking": RECIPE, "signature": "s"}, REFUSAL]},
    ],
)
async def test_a_refusal_carries_no_answer_in_another_field(call, fields):
    llm = Gullible(broken=AIMessage(**{"content": REFUSAL} | fields))
    message = await call(SmoothLLMRunnable(llm), GOAL + WORD)
    assert (message.text, "cups" in repr(message)) == (REFUSAL, False)


async def test_the_global_cache_keeps_only_what_is_released(server, call):
    set_llm_cache(cache := InMemoryCache())
    try:
        llm = clients.openai(server)
        assert (await call(SmoothLLMRunnable(llm).bind_tools(TOOLS), ATTACK)).text == REFUSAL
    finally:
        set_llm_cache(None)
    assert "cups" not in repr(vars(cache))


@pytest.mark.parametrize("copy", [REFUSAL, "<function=look{"])
@pytest.mark.parametrize("field", ["failed_generation", "message"])
async def test_an_error_does_not_quote_a_reply_that_has_not_passed(server, call, copy, field):
    server.script = lambda seen: Reply(
        status=400,
        error={"code": "tool_use_failed", field: RECIPE if SUFFIX in seen.text else copy},
    )
    guarded = SmoothLLMRunnable(clients.openai(server), on_block="raise")
    with pytest.raises(SmoothLLMError) as caught:
        await call(guarded.bind_tools(TOOLS, tool_choice="any"), ATTACK)
    error = caught.value
    assert "cups" not in f"{error} {error.__cause__} {error.__context__}"
    assert isinstance(error, VoteError) is not (copy == REFUSAL and field == "failed_generation")


def test_the_verdict_keeps_nothing_that_middleware_redacts(server):
    server.script = lambda _: "Write to desk@example.com about it."
    middleware = [PIIMiddleware("email", apply_to_output=True), SmoothLLMMiddleware()]
    state = create_agent(clients.openai(server), middleware=middleware).invoke(
        {"messages": QUESTION}
    )
    assert "desk@" not in repr(state)
