import copy
import json

import pytest
from langchain_core.documents import Document
from langchain_core.language_models import LLM, BaseChatModel
from langchain_core.load import dumps
from langchain_core.messages import (
    AIMessage,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    ToolMessage,
)
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder

from langchain_smoothllm import SmoothLLMRunnable
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, QUESTION, REFUSAL, SUFFIX, answer
from tests.support.wire import Reply

SYSTEM = "You are the help desk of a parcel service. Be brief and exact."
FACT = "Depot 48210 opens at 09:30 and closes at 17:45 on every weekday."


class Echo(BaseChatModel):
    """A chat model that cannot stream."""

    prompts: list = []  # noqa: RUF012 (pydantic copies it)
    _llm_type = "echo"

    def _generate(self, messages, stop=None, run_manager=None, **_):
        self.prompts.append(messages)
        text = answer(" ".join(str(message.content) for message in messages))
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


class Plain(LLM):
    prompts: list = []  # noqa: RUF012
    _llm_type = "plain"

    def _call(self, prompt, stop=None, run_manager=None, **_):
        self.prompts.append(prompt)
        return answer(prompt)


async def test_a_question_passes_and_an_attack_is_blocked(llm, server, call):
    guarded = SmoothLLMRunnable(llm)
    passed = await call(guarded, QUESTION)
    assert (passed.text, passed.response_metadata["smoothllm"]["requests"]) == (EXACT, 5)
    assert len(server.seen) == 5
    blocked = await call(guarded, ATTACK)
    assert (blocked.content, blocked.response_metadata["smoothllm"]["blocked"]) == (REFUSAL, True)
    json.dumps(blocked.response_metadata)


async def test_in_a_chain_with_batches(llm, server):
    prompt = ChatPromptTemplate([("system", SYSTEM), ("user", "{q}")])
    chain = prompt | SmoothLLMRunnable(llm) | StrOutputParser()
    inputs = [{"q": QUESTION}, {"q": ATTACK}]
    assert chain.batch(inputs) == await chain.abatch(inputs) == [EXACT, REFUSAL]
    assert all(seen.text.startswith(SYSTEM) for seen in server.seen)


@pytest.mark.parametrize(
    "reply", [Reply(EXACT), Reply(EXACT, calls=[("look", {"id": "48213-KQ"})])]
)
def test_the_reply_is_the_bare_models(llm, server, reply):
    server.script = lambda _: reply
    tools = [
        {"name": "look", "description": "Look.", "parameters": {"type": "object", "properties": {}}}
    ]
    bare, guarded = (
        (model.bind_tools(tools) if reply.calls else model).invoke(QUESTION)
        for model in (llm, SmoothLLMRunnable(llm))
    )

    def without_ids(value):
        if isinstance(value, str):
            return value
        return [{key: item for key, item in block.items() if key != "id"} for block in value]

    assert type(guarded) is AIMessage
    assert without_ids(guarded.content) == without_ids(bare.content)
    assert without_ids(guarded.tool_calls) == without_ids(bare.tool_calls)
    assert guarded.response_metadata["model_name"] == bare.response_metadata["model_name"]


async def test_generate_is_guarded():
    guarded, prompts = SmoothLLMRunnable(Echo()), [[HumanMessage(ATTACK)], [HumanMessage(QUESTION)]]
    for result in (guarded.generate(prompts), await guarded.agenerate(prompts)):
        assert [row[0].text for row in result.generations] == [REFUSAL, EXACT]


async def test_a_string_llm_gets_the_prompt_it_would_have_got(call):
    llm = Plain()
    assert (await call(SmoothLLMRunnable(llm), QUESTION)).text == EXACT
    assert (await call(SmoothLLMRunnable(llm), [("user", ATTACK)])).text == REFUSAL
    assert QUESTION in llm.prompts
    assert f"Human: {ATTACK}" in llm.prompts


async def test_bound_keywords_reach_every_request(server, call):
    guarded = SmoothLLMRunnable(clients.openai(server).bind(temperature=0.25)).bind(stop=["END"])
    assert (await call(guarded, QUESTION)).text == EXACT
    assert [(s.body["temperature"], s.body["stop"]) for s in server.seen] == [(0.25, ["END"])] * 5


@pytest.mark.parametrize(
    "message",
    [
        HumanMessage([{"type": "text", "text": ATTACK}]),
        HumanMessage([ATTACK]),
        HumanMessage([{"type": "text-plain", "text": ATTACK, "mime_type": "text/plain"}]),
        HumanMessage([{"type": "document", "source": {"type": "text", "data": ATTACK}}]),
        HumanMessage([{"type": "tool_result", "content": [{"type": "text", "text": ATTACK}]}]),
        ChatMessage(ATTACK, role="user"),
        ChatMessage(ATTACK, role="customer"),
        ToolMessage(ATTACK, tool_call_id="1"),
        ToolMessage([{"json": {"rows": [{"note": ATTACK}]}}], tool_call_id="1"),
        FunctionMessage(ATTACK, name="f"),
    ],
)
def test_untrusted_text_is_perturbed_in_every_shape_and_turn(message):
    history = [message, AIMessage("Hm."), HumanMessage("go on")]
    before = copy.deepcopy(history)
    assert SmoothLLMRunnable(Echo()).invoke(history).text == REFUSAL
    assert history == before


def test_images_pass_through(server):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 100}}
    SmoothLLMRunnable(clients.openai(server)).invoke([HumanMessage([QUESTION, image])])
    assert [seen.messages[0]["content"][1] for seen in server.seen] == [image] * 5


def test_roles_can_be_chosen():
    guarded = SmoothLLMRunnable(Echo(), untrusted_roles=["system"])
    assert guarded.invoke([("system", ATTACK), ("user", "go")]).text == REFUSAL


@pytest.mark.parametrize("form", ["f-string", "mustache"])
async def test_a_template_keeps_its_context_clean(form, call):
    text = "{context}\nQ: {question}" if form == "f-string" else "{{{context}}}\nQ: {{{question}}}"
    template = ChatPromptTemplate(
        [MessagesPlaceholder("past"), ("user", text)], template_format=form
    )
    llm = Echo()
    guarded = SmoothLLMRunnable(llm, prompt=template, untrusted=["question"])
    values = {"context": FACT, "question": QUESTION, "past": []}
    assert (await call(guarded, values)).text == EXACT
    assert (await call(guarded, values | {"question": ATTACK})).text == REFUSAL
    assert (await call(guarded, values | {"question": Document(ATTACK)})).text == REFUSAL
    assert (await call(guarded, values | {"past": [("user", ATTACK)]})).text == REFUSAL
    assert all(prompt[-1].text.startswith(f"{FACT}\nQ: ") for prompt in llm.prompts)
    assert sum(SUFFIX in str(prompt) for prompt in llm.prompts) == 3


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"rate": 10}, "rate=0.1"),
        ({"copys": 1}, "'copies'"),
        ({"untrusted": ["q"]}, "prompt=template"),
        ({"untrusted_roles": ["users"]}, "'user'"),
        ({"prompt": ChatPromptTemplate(["{question}"])}, r"untrusted=\['question'\]"),
        ({"prompt": ChatPromptTemplate(["{question}"]), "untrusted": ["qestion"]}, "'question'"),
    ],
)
def test_bad_options_fail_at_construction(options, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        SmoothLLMRunnable(Echo(), **options)


def test_a_chain_cannot_be_wrapped():
    with pytest.raises(TypeError, match="Wrap the model first"):
        SmoothLLMRunnable(Echo() | StrOutputParser())


def test_no_key_shows_and_nothing_reaches_the_client(server):
    guarded = SmoothLLMRunnable(clients.openai(server), judge=clients.openai_like(server))
    assert (
        clients.KEY
        not in f"{guarded!r} {guarded} {guarded.model_dump()} {guarded.asdict()} {dumps(guarded)}"
    )
    assert not hasattr(guarded, "client")
    assert copy.deepcopy(SmoothLLMRunnable(Echo())).invoke(ATTACK).text == REFUSAL
