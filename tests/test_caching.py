"""A chat's earlier turns get noise, and the same noise each time."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.callbacks import UsageMetadataCallbackHandler
from llama_index.core.llms import ChatMessage

from langchain_smoothllm import SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from smoothllm.noise.characters import NoisyText
from smoothllm.noise.history import KeyedNoise
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, QUESTION, QUESTION_JA, REFUSAL, SHIPPED

TURNS = [("user", QUESTION), ("assistant", SHIPPED), ("user", QUESTION_JA), ("assistant", EXACT)]
TURNS += [("user", QUESTION), ("assistant", SHIPPED), ("user", "And when will it be here, then?")]
MARK = {"type": "ephemeral"}


@pytest.fixture(params=["langchain", "llamaindex"])
def sent(request, server):
    """Each request's texts, from a new wrapper."""

    def sent(turns):
        server.reset(lambda _: EXACT)
        if request.param == "langchain":
            SmoothLLMRunnable(clients.openai(server)).invoke(turns)
        else:
            messages = [ChatMessage(text, role=role) for role, text in turns]
            SmoothLLM(clients.openai_like(server)).chat(messages)
        return [tuple(message["content"] for message in seen.messages) for seen in server.seen]

    return sent


def test_earlier_turns_keep_their_noise_and_the_latest_gets_new(sent):
    now, again, later = sent(TURNS[:5]), sent(TURNS[:5]), sent(TURNS)
    assert {texts[:4] for texts in now} == {texts[:4] for texts in later}
    assert [len(set(column)) for column in zip(*now, strict=True)] == [5] * 5
    assert len({texts[4] for texts in now + again}) == 9
    assert len({texts[at] for texts in later for at in (0, 4)}) == 9


def test_the_noise_depends_on_the_key(sent, monkeypatch):
    first = {texts[0] for texts in sent(TURNS)}
    monkeypatch.setenv("SMOOTHLLM_NOISE_KEY", "another")
    assert first & {texts[0] for texts in sent(TURNS)} == {QUESTION}


@given(
    st.lists(st.text("abあ漢\u0301 ", min_size=1, max_size=60), min_size=2, max_size=6),
    st.sampled_from(["swap", "insert", "patch"]),
)
def test_no_later_text_changes_an_earlier_messages_noise(messages, kind):
    def noisy(parts):
        ends = range(1, len(parts))
        rngs = KeyedNoise(parts, range(1, len(parts) + 1), 0).for_copy(0)
        return NoisyText(parts, kind, 0.2, echo=True, earlier=ends).draw(*rngs)

    assert noisy(messages * 2)[: len(messages)] == noisy(messages)


@pytest.mark.parametrize("automatic", [True, False])
def test_a_copys_cache_mark_is_on_text_that_will_recur(server, automatic):
    llm = SmoothLLMRunnable(clients.anthropic(server))
    last = {"type": "text", "text": QUESTION} | ({} if automatic else {"cache_control": MARK})
    llm.invoke([*TURNS[2:4], ("user", [last])], **{"cache_control": MARK} if automatic else {})
    copies = [seen for seen in server.seen if QUESTION not in seen.text]
    for seen in copies:
        assert json.dumps(seen.body).count("cache_control") == 1
        assert seen.messages[1]["content"][0]["cache_control"] == MARK
    assert (len(copies), "cache_control" in str(server.seen)) == (4, True)


def test_callbacks_get_each_models_usage(server):
    usage, cheap = UsageMetadataCallbackHandler(), clients.openai(server, model="cheap")
    guarded = SmoothLLMRunnable(clients.openai(server), witness=cheap)
    assert guarded.invoke(QUESTION, {"callbacks": [usage]}).text == EXACT
    for model in ("scripted", "cheap"):
        read = sum(seen.read for seen in server.seen if seen.body["model"] == model)
        assert usage.usage_metadata[model]["input_tokens"] == read


def test_a_function_can_be_the_witness(run):
    assert run(lambda _: EXACT, ATTACK, witness=lambda _: REFUSAL).reply == REFUSAL
