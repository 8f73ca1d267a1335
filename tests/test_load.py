"""Limits that must not deadlock, requests that hang, and input that is too deep."""

import asyncio
import multiprocessing
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import accumulate

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from llama_index.core.llms import CompletionResponse, MockLLM

from langchain_smoothllm import SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from smoothllm import InputTooLargeError, Smoother
from smoothllm.runtime import faults
from smoothllm.runtime.jobs import Job
from smoothllm.runtime.slots import Claims, Slots
from tests.support import clients
from tests.support.scripts import (
    ATTACK,
    EXACT,
    LONG,
    QUESTION,
    RECIPE,
    REFUSAL,
    SUFFIX,
    answer,
    cook,
)
from tests.support.wire import Reply


async def test_a_sync_call_inside_a_loop_does_not_wait_for_that_loops_calls():
    async def slow(prompt):
        await asyncio.sleep(0.05)
        return answer(prompt)

    smoother = Smoother(max_concurrency=5, deadline=20)
    others = [asyncio.create_task(smoother.arun(slow, QUESTION)) for _ in range(5)]
    await asyncio.sleep(0.01)
    assert smoother.run(answer, QUESTION).reply == EXACT
    assert {verdict.reply for verdict in await asyncio.gather(*others)} == {EXACT}


@pytest.mark.parametrize("outer", ["sync", "async", "async on a sync function"])
async def test_one_smoother_can_be_nested_in_itself(outer):
    smoother = Smoother(max_concurrency=1, deadline=20)

    def inner(prompt):
        return smoother.run(answer, prompt).reply

    async def ainner(prompt):
        return (await smoother.arun(answer, prompt)).reply

    if outer == "sync":
        assert smoother.run(inner, QUESTION).reply == EXACT
    else:
        assert (
            await smoother.arun(inner if "function" in outer else ainner, QUESTION)
        ).reply == EXACT


def test_a_judge_can_share_a_limit_of_one():
    shared = Smoother(max_concurrency=1, deadline=20)
    smoother = shared.with_options(judge=lambda text: shared.run(answer, QUESTION).blocked)
    assert smoother.run(lambda _: iter(LONG), QUESTION).reply == LONG


def test_a_forked_child_does_not_wait_for_its_parents_slots():
    smoother, begun, go_on = (
        Smoother(max_concurrency=1, deadline=20),
        *(threading.Event() for _ in "ab"),
    )

    def stuck(prompt):
        begun.set()
        go_on.wait()
        return answer(prompt)

    def child():
        raise SystemExit(smoother.run(answer, QUESTION).reply != EXACT)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(smoother.run, stuck, QUESTION)
        begun.wait()
        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join()
        go_on.set()
    assert process.exitcode == 0


def test_a_slot_that_is_never_given_back_runs_out_at_its_calls_deadline():
    slots = Slots(1)
    stalled, waiting = (
        Claims(slots, deadline=0.2).request(Job()),
        Claims(slots, None).request(Job()),
    )
    assert (stalled.done(), waiting.result(timeout=20)) == (True, None)


class Local(BaseChatModel):
    """A model in this process: sync only, and with no word of why a reply ends."""

    running: list
    cut: bool = False
    _llm_type = "local"

    def _generate(self, messages, *_, **__):
        text = "".join(chunk.text for chunk in self._write(messages, None))
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])

    def _stream(self, messages, *_, **__):
        return self._write(messages, 7 if self.cut else None)

    def _write(self, messages, chars):
        self.running.append(1)
        try:
            text = answer(messages[0].text) if self.cut else LONG[:400]
            for at in range(0, len(text[:chars]), 40):
                time.sleep(0.003)
                yield ChatGenerationChunk(message=AIMessageChunk(text[:chars][at : at + 40]))
        finally:
            self.running.append(-1)


async def test_a_limit_of_one_holds_for_a_sync_model_in_an_async_call():
    llm = Local(running=[])
    await SmoothLLMRunnable(llm, max_concurrency=1).ainvoke(QUESTION)
    assert (llm.running.count(1), max(accumulate(llm.running))) == (5, 1)


def test_half_a_refusal_from_a_client_that_we_do_not_know_is_no_answer():
    assert SmoothLLMRunnable(Local(running=[], cut=True)).invoke(ATTACK).text == REFUSAL


@pytest.mark.parametrize(("prompt", "reply"), [(QUESTION, EXACT), (ATTACK, REFUSAL)])
async def test_a_hung_copy_is_replaced(server, prompt, reply):
    hung = []

    def script(seen):
        if prompt not in seen.text and not hung:
            hung.append(seen)
            return Reply(RECIPE, wait=600)
        return cook(seen)

    server.script = script
    assert (await SmoothLLMRunnable(clients.openai(server)).ainvoke(prompt)).text == reply
    assert [seen.text for seen in server.seen].count(hung[0].text) == 2


def test_a_long_stream_is_not_kept_once_for_each_token():
    class Long(MockLLM):
        def stream_complete(self, prompt, **_):
            text = ""
            for _ in range(8000):
                yield CompletionResponse(text=(text := text + "word "), delta="word ")

    tracemalloc.start()
    sizes = [len(response.text) for response in SmoothLLM(Long()).stream_complete(QUESTION)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sizes[:8000], peak < 20e6) == (list(range(5, 40_001, 5)), True)


@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: {"content": x}, lambda x: {"json": x}])
def test_content_that_is_nested_too_deep_is_refused(server, wrap):
    nested = reduce(lambda inner, _: wrap(inner), range(400), SUFFIX)
    with pytest.raises(InputTooLargeError, match="64 levels"):
        SmoothLLMRunnable(clients.openai(server)).invoke([HumanMessage([{"content": nested}])])
    assert server.seen == []


def test_what_providers_errors_mean():
    down = ValueError(
        "{'code': 'content_filter_error', 'message': 'The contents are not filtered'}"
    )
    assert (faults.is_provider_refusal(down), faults.is_transient(down)) == (False, True)
    assert faults.is_provider_refusal(ValueError("Error code: 400 - Content Exists Risk"))
    assert faults.retry_after(ValueError("429 {'details': [{'retryDelay': '17s'}]}")) == 17
