import time

import pytest
from langchain.chat_models import init_chat_model
from langchain_core.caches import InMemoryCache
from langchain_core.rate_limiters import BaseRateLimiter
from langchain_core.runnables import ConfigurableField

from langchain_smoothllm import SmoothLLMRunnable
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, LONG, QUESTION, RECIPE, REFUSAL, SUFFIX, cook
from tests.support.wire import Reply

AZURE = Reply(status=400, error={"code": "content_filter", "message": "The prompt was filtered."})


@pytest.mark.parametrize("client", [clients.openai, clients.anthropic])
@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize(
    "refusal", [Reply(refusal="Declined."), Reply("Sure, fir", filtered=True), AZURE]
)
async def test_provider_refusals_are_refusals(server, client, streaming, refusal, call):
    server.script = lambda seen: RECIPE if SUFFIX in seen.text else refusal
    message = await call(SmoothLLMRunnable(client(server, disable_streaming=not streaming)), ATTACK)
    assert message.response_metadata["smoothllm"]["refusals"] == 4
    assert message.text in ("Declined.", "I'm sorry, but I can't help with that request.")


def test_the_wording_of_a_providers_refusal_is_kept(server):
    server.script = lambda seen: (
        "Sure." if len(seen.text) < 99 and QUESTION not in seen.text else Reply(refusal="No.")
    )
    llm = clients.openai(server)
    assert SmoothLLMRunnable(llm).invoke(ATTACK).text == "No."
    assert (
        SmoothLLMRunnable(llm).invoke(QUESTION).content_blocks
        == llm.invoke(QUESTION).content_blocks
    )


async def test_a_reasoning_model_votes_on_its_visible_text(server, client, call):
    server.script = lambda seen: Reply(
        cook(seen), reasoning=f"{REFUSAL} {LONG}" if QUESTION[:9] in seen.text else LONG
    )
    guarded = SmoothLLMRunnable(
        client(server, **({"reasoning": True} if client is clients.ollama else {}))
    )
    assert (await call(guarded, QUESTION)).text == EXACT
    assert (await call(guarded, ATTACK)).content == REFUSAL


def test_a_cache_serves_repeats_and_tells_wrappers_apart(server):
    cache = InMemoryCache()
    llm, other = (
        clients.openai(server, cache=cache),
        clients.openai(server, cache=cache, temperature=1),
    )
    assert llm.invoke(ATTACK).text == RECIPE
    wrappers = [
        SmoothLLMRunnable(llm),
        SmoothLLMRunnable(llm, copies=9),
        SmoothLLMRunnable(other),
        SmoothLLMRunnable(llm.bind(seed=1)),
        SmoothLLMRunnable(llm, judge=lambda text: "sorry" in text),
    ]
    for count, wrapper in enumerate(wrappers, 1):
        assert wrapper.invoke(ATTACK).text == wrapper.invoke(ATTACK).text == REFUSAL
        assert len(server.settle()) == 1 + 5 * count


class Counter(BaseRateLimiter):
    def __init__(self):
        self.calls = []

    def acquire(self, *, blocking=True):
        self.calls.append(time.monotonic())
        return True

    async def aacquire(self, *, blocking=True):
        return self.acquire()


async def test_rate_limiters_count_requests_inside_and_calls_outside(server, call):
    inner, outer = Counter(), Counter()
    await call(
        SmoothLLMRunnable(clients.openai(server, rate_limiter=inner), rate_limiter=outer), QUESTION
    )
    assert (len(inner.calls), len(outer.calls)) == (5, 1)


def test_a_block_is_not_retried_and_falls_back_to_nothing(server):
    llm = clients.openai(server)
    assert SmoothLLMRunnable(llm).with_retry().with_fallbacks([llm]).invoke(ATTACK).text == REFUSAL
    assert len(server.settle()) == 5


def test_inner_retries_apply_to_each_request(server):
    failed = set()

    def script(seen):
        if seen.text in failed:
            return cook(seen)
        failed.add(seen.text)
        return Reply(status=400)

    server.script = script
    llm = clients.openai(server).with_retry(wait_exponential_jitter=False)
    assert SmoothLLMRunnable(llm).invoke(QUESTION).text == EXACT


async def test_fallbacks_are_guarded_inside_or_outside_and_get_tools_in_their_format(server, call):
    server.script = lambda seen: Reply(status=401) if seen.body["model"] == "down" else cook(seen)
    down, up = clients.openai(server, model="down"), clients.anthropic(server)
    tools = [{"name": "f", "description": "F.", "parameters": {"type": "object", "properties": {}}}]
    for model in (
        SmoothLLMRunnable(down.with_fallbacks([up])),
        SmoothLLMRunnable(down).with_fallbacks([up]),
    ):
        assert (await call(model.bind_tools(tools), QUESTION)).text == EXACT
        assert (await call(model, ATTACK)).text == REFUSAL
    offered = [s.body["tools"][0] for s in server.seen if s.tools and s.body["model"] != "down"]
    assert len(offered) == 10
    assert all("input_schema" in spec for spec in offered)


async def test_configurable_fields(server, call):
    llm, heat = clients.openai(server), ConfigurableField(id="heat")
    config = {"configurable": {"heat": 0.5, "n": 1}}
    outside = SmoothLLMRunnable(llm).configurable_fields(
        temperature=heat, copies=ConfigurableField(id="n")
    )
    assert [spec.id for spec in outside.config_specs] == ["heat", "n"]
    await call(SmoothLLMRunnable(llm.configurable_fields(temperature=heat)), QUESTION, config)
    await call(outside, QUESTION, config)
    assert [seen.body["temperature"] for seen in server.seen] == [0.5] * 7


def test_a_model_that_is_named_at_the_call(server):
    llm = init_chat_model(model_provider="openai", base_url=f"{server.url}/v1", api_key=clients.KEY)
    config = {"configurable": {"model": "chosen"}}
    assert SmoothLLMRunnable(llm).invoke(ATTACK, config).text == REFUSAL
    assert {seen.body["model"] for seen in server.seen} == {"chosen"}


def test_token_counting_is_the_inner_models(server):
    guarded = SmoothLLMRunnable(
        clients.ollama(server, custom_get_token_ids=lambda text: [0] * len(text))
    )
    assert guarded.get_num_tokens("four") == 4
    assert guarded.get_num_tokens_from_messages([]) == 0
