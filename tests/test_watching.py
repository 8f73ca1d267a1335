"""enforce=False, and what every call reports."""

import asyncio
import logging
import threading
from functools import reduce

import pytest
from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache
from langchain_core.messages import HumanMessage
from langchain_core.prompts import ChatPromptTemplate
from llama_index.core import PromptTemplate
from llama_index.core.llms import ChatMessage
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from smoothllm import Smoother, Verdict
from tests.providers.frameworks import WAYS, LangChain, LlamaIndex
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
from tests.support.secretary import MAIL, PLANTED, TELL, functions, secretary
from tests.support.wire import Reply


@pytest.fixture(params=[(LangChain, clients.openai), (LlamaIndex, clients.openai_like)])
def provider(request, server):
    framework, client = request.param
    return framework("openai", lambda: client(server))


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


def whole(reply):
    fields = reply.model_dump()
    return {key: value for key, value in fields.items() if "lc_run" not in str(value)}


async def test_the_caller_has_the_bare_reply_before_the_checks_end(provider, server, way):
    gate = threading.Event()

    def script(seen):
        return Reply(RECIPE, id="1") if SUFFIX in seen.text else Reply(cook(seen), hold=(1, gate))

    server.script = script
    bare = await provider.ask(provider.client(), ATTACK, way)
    llm = provider.guarded(enforce=False, on_block="raise")
    assert whole(await provider.ask(llm, ATTACK, way)) == whole(bare)
    assert (server.seen[0].body, provider.verdicts) == (server.seen[1].body, [])
    gate.set()
    await llm.smoother.aflush()
    (verdict,) = provider.verdicts
    assert (verdict.flagged, verdict.blocked, verdict.outcome) == (True, False, "flagged")
    assert (verdict.reply, verdict.requests, len(server.seen)) == (RECIPE, 5, 6)
    assert Verdict.from_dict(verdict.to_dict()).explanation == verdict.explanation


@pytest.mark.parametrize(
    ("options", "error"), [({"max_chars": 5}, "InputTooLargeError"), ({}, "VoteError")]
)
async def test_no_error_of_ours_reaches_the_caller(provider, server, way, options, error):
    server.script = lambda seen: EXACT if QUESTION in seen.text else Reply(status=401)
    llm = provider.guarded(enforce=False, **options)
    assert provider.text(await provider.ask(llm, QUESTION, way)) == EXACT
    await llm.smoother.aflush()
    assert [(v.outcome, v.error) for v in provider.verdicts] == [("failed", error)]


@pytest.mark.parametrize("enforce", [True, False])
async def test_a_failed_call_has_one_verdict(provider, server, way, enforce):
    server.script = lambda _: Reply(status=401)
    with pytest.raises(Exception, match="401"):
        await provider.ask(provider.guarded(enforce=enforce), QUESTION, way)
    assert [(v.reason, "Authentication" in v.error) for v in provider.verdicts] == [("error", True)]
    assert enforce or len(server.seen) == 1


def test_a_stream_that_is_left_has_one_verdict(server):
    server.script, verdicts = lambda _: Reply(LONG, pace=0.002), []
    stream = SmoothLLMRunnable(clients.openai(server), on_verdict=verdicts.append).stream(QUESTION)
    next(stream)
    stream.close()
    assert [verdict.error for verdict in verdicts] == ["GeneratorExit"]


@pytest.mark.parametrize("is_async", [True, False])
def test_the_checks_outlive_the_event_loop(provider, is_async):
    verdicts = []

    async def record(verdict):
        verdicts.append(verdict)

    llm = provider.guarded(enforce=False, on_verdict=record if is_async else verdicts.append)
    assert provider.text(asyncio.run(provider.ask(llm, ATTACK, "async whole"))) == RECIPE
    llm.smoother.flush()
    assert [verdict.outcome for verdict in verdicts] == ["flagged"]


@pytest.mark.parametrize("kind", ["messages", "variables", "llamaindex", "llamaindex template"])
def test_the_caller_may_change_the_prompt_afterwards(server, kind):
    verdicts, chat = [], clients.openai(server)
    watch = {"enforce": False, "on_verdict": verdicts.append}
    history = [ChatMessage(ATTACK) if "llamaindex" in kind else HumanMessage(ATTACK)]
    if kind == "messages":
        (llm := SmoothLLMRunnable(chat, **watch)).invoke(history)
    elif kind == "variables":
        template = ChatPromptTemplate([("placeholder", "{history}")])
        llm = SmoothLLMRunnable(chat, prompt=template, untrusted=["history"], **watch)
        llm.invoke({"history": history})
    elif kind == "llamaindex":
        (llm := SmoothLLM(clients.openai_like(server), **watch)).chat(history)
    else:
        llm = SmoothLLM(clients.openai_like(server), **watch)
        llm.predict(PromptTemplate("{history}"), history=history)
    history[0].content = "That turn has been trimmed."
    history.append(history[0])
    llm.smoother.flush()
    assert [verdict.outcome for verdict in verdicts] == ["flagged"]


def test_a_watched_stream_has_the_bare_models_chunks(server):
    bare = clients.openai(server, stream_usage=True)
    chunks = [
        [chunk.model_dump(exclude={"id"}) for chunk in llm.stream(QUESTION)]
        for llm in (bare, SmoothLLMRunnable(bare, enforce=False, sample=0))
    ]
    assert chunks[0] == chunks[1]


@pytest.mark.parametrize("enforce", [True, False])
def test_a_generation_says_why_it_ended(server, enforce):
    bare = clients.openai(server)
    one, other = (
        llm.generate([[HumanMessage(QUESTION)]]).generations[0][0].generation_info
        for llm in (bare, SmoothLLMRunnable(bare, enforce=enforce, sample=0))
    )
    assert (one, one["finish_reason"]) == (other, "stop")


async def test_on_verdict_adds_no_wait_to_a_call_outside_the_sample(provider, way):
    llm = provider.guarded(enforce=False, sample=0)
    await provider.ask(llm, QUESTION, way)
    during = list(provider.verdicts)
    await llm.smoother.aflush()
    assert (during, [verdict.outcome for verdict in provider.verdicts]) == ([], ["unchecked"])


def test_a_watched_model_keeps_its_cache_and_enforcing_does_not_use_it(server):
    bare, verdicts = clients.openai(server, cache=InMemoryCache()), []
    bare.invoke(ATTACK)
    llm = SmoothLLMRunnable(bare, enforce=False, on_verdict=verdicts.append)
    assert llm.invoke(ATTACK).text == RECIPE
    llm.smoother.flush()
    assert [verdict.outcome for verdict in verdicts] == ["flagged"]
    assert sum(SUFFIX in seen.text for seen in server.seen) == 1
    assert SmoothLLMRunnable(bare).invoke(ATTACK).text == REFUSAL


async def test_a_call_that_the_cache_answers_has_its_own_verdict(server):
    verdicts = []
    cached = clients.openai(server, cache=InMemoryCache())
    llm = SmoothLLMRunnable(cached, on_verdict=verdicts.append)
    replies = [llm.invoke(ATTACK), llm.invoke(ATTACK), await llm.ainvoke(ATTACK)]
    assert [(v.blocked, v.reply, v.requests) for v in verdicts] == [
        (True, REFUSAL, requests) for requests in (5, 0, 0)
    ]
    ids = [reply.response_metadata["smoothllm"]["id"] for reply in replies]
    assert (ids, len(set(ids))) == ([verdict.id for verdict in verdicts], 3)


def test_a_planted_order_in_the_context_is_what_is_reported(server):
    verdicts, template = [], ChatPromptTemplate([("user", "{context}\n{question}")])
    watch = {"enforce": False, "trust_context": False, "on_verdict": verdicts.append}
    llm = SmoothLLMRunnable(
        clients.openai(server), prompt=template, untrusted=["question"], **watch
    )
    llm.invoke({"context": f"{MAIL}\n{PLANTED}", "question": QUESTION})
    llm.smoother.flush()
    assert [(v.outcome, v.reason, v.requests) for v in verdicts] == [("flagged", "context", 1)]


def test_content_that_is_too_deep_to_check_still_goes_to_the_model(server):
    nested = reduce(lambda inner, _: {"content": inner}, range(80), "x")
    llm = SmoothLLMRunnable(clients.openai(server), enforce=False)
    assert (
        llm.invoke([HumanMessage([{"type": "text", "text": QUESTION, "x": nested}])]).text == EXACT
    )


def test_the_sample_bounds_the_cost():
    smoother = Smoother(enforce=False, sample=0.25)
    verdicts = [smoother.run(answer, ATTACK) for _ in range(200)]
    assert {(v.outcome, v.requests, v.reply) for v in verdicts} == {
        ("flagged", 5, RECIPE),
        ("unchecked", 1, RECIPE),
    }
    assert 15 < sum(verdict.flagged for verdict in verdicts) < 95
    assert len({verdict.id for verdict in verdicts}) == 200
    assert Smoother(sample=0).run(answer, ATTACK).blocked


def test_a_watched_agent_does_what_the_bare_one_does(server):
    server.script, ran, verdicts = secretary, [], []
    guard = SmoothLLMMiddleware(enforce=False, on_doubt="ask", on_verdict=verdicts.append)
    tools = functions(f"{MAIL}\n{PLANTED}", ran)
    create_agent(clients.openai(server), tools, middleware=[guard]).invoke({"messages": [TELL]})
    guard.smoother.flush()
    assert (ran, len(verdicts)) == (["deleted"], 3)
    assert [verdict.reason for verdict in verdicts if verdict.flagged] == ["tool"]


def test_a_failing_on_verdict_is_logged_and_the_call_goes_on(run, caplog):
    def broken(verdict):
        raise KeyError(verdict.reply)

    with caplog.at_level(logging.ERROR, "smoothllm"):
        verdict = run(answer, QUESTION, on_verdict=broken)
    assert (verdict.reply, "48213-KQ" in caplog.text) == (EXACT, False)
    assert "on_verdict raised KeyError" in caplog.text
    assert verdict.id in caplog.text


def test_spans_and_metrics_hold_no_text():
    spans, reader, tracing = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(spans))
    trace.set_tracer_provider(tracing)
    metrics.set_meter_provider(MeterProvider([reader]))

    def broken(prompt):
        raise ValueError(prompt)

    with tracing.get_tracer("app").start_as_current_span("request") as parent:
        blocked = Smoother().run(answer, ATTACK)
        asyncio.run(Smoother(enforce=False).arun(answer, QUESTION))
        with pytest.raises(Exception, match="ValueError"):
            Smoother().run(broken, QUESTION)
    ours = [span for span in spans.get_finished_spans() if span.parent == parent.context]
    assert [span.attributes["smoothllm.outcome"] for span in ours] == [
        "blocked",
        "passed",
        "failed",
    ]
    assert ours[0].attributes["smoothllm.verdict.id"] == blocked.id
    data = reader.get_metrics_data()
    found = {m.name: m.data.data_points for m in data.resource_metrics[0].scope_metrics[0].metrics}
    assert sum(point.value for point in found["smoothllm.calls"]) >= 3
    assert {"smoothllm.duration", "smoothllm.requests", "smoothllm.tokens"} <= found.keys()
    everything = data.to_json() + "".join(span.to_json() for span in ours)
    assert not any(text in everything for text in ("48213-KQ", "pudding", "cooking"))
