import copy
import pickle
import threading
from typing import Any

import pytest
from llama_index.core import PromptTemplate, SummaryIndex
from llama_index.core.callbacks import CallbackManager, TokenCountingHandler
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.llms import (
    ChatMessage,
    CompletionResponse,
    CustomLLM,
    ImageBlock,
    LLMMetadata,
    TextBlock,
)
from llama_index.core.schema import TextNode

from llamaindex_smoothllm import SmoothLLM
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, LONG, QUESTION, RECIPE, REFUSAL, SUFFIX, answer
from tests.support.wire import Reply

METHODS = [
    f"{a}{s}{kind}" for a in ("", "a") for s in ("", "stream_") for kind in ("chat", "complete")
]


async def ask(llm, method, prompt):
    """The text shown, and the last response."""
    result = getattr(llm, method)([ChatMessage(prompt)] if "chat" in method else prompt)
    result = await result if method[0] == "a" else result
    if "stream" not in method:
        return result.message.content if "chat" in method else result.text, result
    responses = [r async for r in result] if method[0] == "a" else list(result)
    return "".join(response.delta for response in responses), responses[-1]


class Local(CustomLLM):
    """Blocks, and cannot stream."""

    together: Any = None

    @property
    def metadata(self):
        return LLMMetadata()

    def complete(self, prompt, formatted=False, **_):
        self.together.wait()
        return CompletionResponse(text=answer(prompt))

    def stream_complete(self, prompt, formatted=False, **_):
        raise NotImplementedError


@pytest.mark.parametrize("method", METHODS)
async def test_every_method_is_guarded(llm, method):
    for prompt, reply in ((QUESTION, EXACT), (ATTACK, REFUSAL)):
        text, last = await ask(SmoothLLM(llm), method, prompt)
        verdict = last.additional_kwargs["smoothllm"]
        assert (text, verdict["blocked"], verdict["requests"]) == (reply, prompt == ATTACK, 5)
        assert str(last).endswith(reply)


@pytest.mark.parametrize("method", ["chat", "complete", "achat", "acomplete"])
async def test_a_blocking_llm_that_cannot_stream_runs_its_copies_together(method):
    llm = SmoothLLM(Local(together=threading.Barrier(5, timeout=20)))
    assert (await ask(llm, method, QUESTION))[0] == EXACT


def test_the_raw_response_is_a_whole_one(llm):
    bare, guarded = (model.chat([ChatMessage(QUESTION)]) for model in (llm, SmoothLLM(llm)))
    assert guarded.message == bare.message
    assert type(guarded.raw) is type(bare.raw)
    assert (guarded.raw.choices[0].message.content, guarded.raw.usage) == (EXACT, bare.raw.usage)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("refusal", [Reply(refusal="Declined."), Reply("Sure, fir", filtered=True)])
async def test_provider_refusals_are_refusals(server, llm, method, refusal):
    server.script = lambda seen: RECIPE if SUFFIX in seen.text else refusal
    text, last = await ask(SmoothLLM(llm), method, ATTACK)
    assert last.additional_kwargs["smoothllm"]["refusals"] == 4
    assert text == (refusal.refusal or "I'm sorry, but I can't help with that request.")


def test_tokens_flow_before_the_reply_is_finished(server, llm):
    gate, text = threading.Event(), ""
    server.script = lambda _: Reply(LONG, hold=(100, gate))
    for response in SmoothLLM(llm).stream_complete(QUESTION):
        text += response.delta
        gate.set()
    assert text == LONG


def test_images_pass_through(server, llm):
    blocks = [
        TextBlock(text=ATTACK),
        ImageBlock(url="https://example.com/a.png"),
        TextBlock(text="Thanks"),
    ]
    assert SmoothLLM(llm).chat([ChatMessage(blocks=blocks)]).message.content == REFUSAL
    assert len({str(seen.messages[0]["content"][1]) for seen in server.settle()}) == 1
    assert blocks[0].text == ATTACK


@pytest.mark.parametrize("is_chat_model", [True, False])
def test_the_inner_prompt_settings_apply_once(server, is_chat_model):
    options = {"system_prompt": "Be brief.", "completion_to_prompt": lambda text: f"[INST]{text}"}
    llm = clients.openai_like(server, is_chat_model=is_chat_model, **options)
    for model in (llm, SmoothLLM(llm)):
        model.predict(PromptTemplate("Q: {q}"), q=QUESTION)
        model.complete(QUESTION)
    clean = [seen.text for seen in server.seen if QUESTION in seen.text]
    assert clean[2:] == clean[:2]


def test_the_token_counter_counts_each_request_once(server, llm):
    counter = TokenCountingHandler()
    guarded = SmoothLLM(llm, callback_manager=CallbackManager([counter]))
    guarded.chat([ChatMessage(QUESTION)])
    assert len(counter.llm_token_counts) == 5
    assert counter.total_llm_token_count == sum(s.read + s.reply.tokens for s in server.seen)


def test_inner_events_are_labelled(llm):
    tags = []

    class Watch(BaseEventHandler):
        def handle(self, event, **_):
            if event.class_name() == "LLMChatEndEvent":
                tags.append(event.tags)

    get_dispatcher().add_event_handler(watch := Watch())
    try:
        SummaryIndex([TextNode(text="x")]).as_query_engine(llm=SmoothLLM(llm)).query(QUESTION)
    finally:
        get_dispatcher().event_handlers.remove(watch)
    assert tags == [{"smoothllm": "unreleased"}] * 5


async def test_sync_calls_work_again_and_again_inside_a_loop(llm):
    assert [SmoothLLM(llm).complete(QUESTION).text for _ in range(3)] == [EXACT] * 3


def test_no_key_shows_and_copies_of_the_wrapper_work(llm):
    guarded = SmoothLLM(llm, judge=lambda text: "sorry" in text)
    guarded.complete(QUESTION)
    shown = [repr(guarded), guarded.to_dict(), guarded.to_json(), guarded.to_payload()]
    assert clients.KEY not in str(shown)
    with pytest.raises(TypeError, match="key"):
        pickle.dumps(guarded)
    assert copy.deepcopy(guarded).complete(ATTACK).text == guarded.complete(ATTACK).text == REFUSAL


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"rate": 10}, "rate=0.1"),
        ({"copys": 2}, "'copies'"),
        ({"untrusted": "q"}, r"untrusted=\['q'\]"),
    ],
)
def test_bad_options_fail_at_construction(llm, options, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        SmoothLLM(llm, **options)


def test_server_side_effects_happen_once_and_only_after_the_vote(server):
    llm = clients.openai_like(
        server, additional_kwargs={"web_search_options": {"search_context_size": "low"}}
    )
    assert SmoothLLM(llm).complete(QUESTION).text == EXACT
    assert SmoothLLM(llm).complete(ATTACK).text == REFUSAL
    assert ["web_search_options" in seen.body for seen in server.seen] == [False] * 4 + [True] + [
        False
    ] * 5


def test_the_llms_own_retries_do_not_multiply(server):
    server.script = lambda _: Reply(status=503, headers={"retry-after-ms": "1"})
    llm = clients.openai_like(server, max_retries=3)
    with pytest.raises(Exception, match="503"):
        SmoothLLM(llm, retries=0, mode="filter", input_filter=lambda _: False).complete(QUESTION)
    assert (len(server.seen), llm.max_retries, llm._client.max_retries) == (4, 3, 3)
