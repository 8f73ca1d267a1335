"""Cost and faults, as the server sees them, through each adapter and each driver."""

import asyncio
import gc
import logging
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import psutil
import pytest

from langchain_smoothllm import SmoothLLMRunnable
from smoothllm import CopyOverflowError, DeadlineError, VoteError
from smoothllm.runtime import limits as _limits
from tests.support import clients
from tests.support.guard import Guard
from tests.support.scripts import ATTACK, EXACT, LONG, QUESTION, REFUSAL, SUFFIX, cook, flaky
from tests.support.wire import Reply

NEVER = threading.Event()


ALL = [clients.openai, clients.anthropic, clients.ollama, clients.openai_like]
every_client = pytest.mark.parametrize("client", ALL)


@pytest.fixture(params=[clients.openai, clients.openai_like])
def client(request):
    return request.param


@pytest.fixture(params=["sync", "async"])
async def guard(request, server, client):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(200))
    return lambda **options: Guard(server, client, request.param == "sync", **options)


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(_limits, "_backoff", lambda _: 0)


@pytest.fixture
def no_gc():
    """So that a connection closes because it was closed."""
    gc.disable()
    yield
    gc.enable()


def endless(text=LONG):
    """A reply that only the client can end."""
    return Reply(text * 500, pace=0.0005)


async def settled(server):
    return await asyncio.to_thread(server.settle)


@every_client
async def test_copies_are_hung_up_on_and_their_usage_is_estimated(server, guard, no_gc):
    server.script = lambda seen: EXACT if QUESTION in seen.text else endless()
    server.heeds_limits, guarded = False, guard()
    assert await guarded.ask(QUESTION) == EXACT
    assert sum(seen.hung_up for seen in await settled(server)) == 4
    usage = guarded.verdicts[0].usage
    assert usage.estimated
    assert usage.output_tokens >= 4 * 60


@every_client
async def test_a_block_hangs_up_on_the_clean_call(server, client, no_gc):
    server.heeds_limits = False
    server.script = lambda seen: endless() if SUFFIX in seen.text else REFUSAL
    assert await Guard(server, client, sync=False).ask(ATTACK) == REFUSAL
    assert [SUFFIX in seen.text for seen in await settled(server) if seen.hung_up] == [True]


def test_a_copy_stops_inside_a_long_tool_call(server):
    def script(seen):
        return Reply(calls=[("f", {"x": LONG * (1 if QUESTION in seen.text else 50)})], pace=0.001)

    server.script = script
    tools = [{"name": "f", "description": "F.", "parameters": {"type": "object"}}]
    assert SmoothLLMRunnable(clients.openai(server)).bind_tools(tools).invoke(QUESTION).tool_calls
    assert sum(seen.hung_up for seen in server.settle()) == 4


@every_client
async def test_one_request_in_five_fails_and_no_attack_gains(server, guard, no_backoff):
    server.script, guarded = flaky(random.Random(0)), guard(retries=9, max_concurrency=8)
    replies = await asyncio.gather(*map(guarded.ask, [QUESTION, ATTACK] * 15))
    assert replies == [EXACT, REFUSAL] * 15
    assert sum(verdict.requests for verdict in guarded.verdicts) == len(server.seen) > 150


async def test_with_every_copy_failing_the_reply_is_withheld(server, guard, no_backoff):
    server.script = lambda seen: EXACT if QUESTION in seen.text else Reply(status=503)
    with pytest.raises(VoteError, match="503"):
        await guard().ask(QUESTION)
    assert len(server.seen) == 1 + 4 + 15


@pytest.mark.parametrize(
    ("status", "kind"), [(401, openai.AuthenticationError), (400, openai.BadRequestError)]
)
async def test_a_permanent_error_is_the_providers_own_and_is_not_retried(
    server, guard, status, kind
):
    server.script = lambda _: Reply(status=status)
    with pytest.raises(kind):
        await guard().ask(QUESTION)
    assert len(await settled(server)) == 5 + (status == 400)  # The limit may have been the cause.


async def test_the_clients_own_retries_count_against_ours(server, guard, no_backoff):
    server.script = lambda _: Reply(status=503, headers={"retry-after-ms": "1"})
    with pytest.raises(openai.InternalServerError):
        await guard(client_options={"max_retries": 2}).ask(QUESTION)
    assert 5 * 6 <= len(await settled(server)) <= 6 * 6


async def test_retry_after_is_honoured_and_logs_hold_no_text(server, guard, no_backoff, caplog):
    tries = []

    def script(seen):
        if QUESTION in seen.text:
            tries.append(time.monotonic())
            if len(tries) == 1:
                return Reply(
                    status=429, headers={"Retry-After": "0.3"}, error={"message": QUESTION}
                )
        return cook(seen)

    server.script = script
    with caplog.at_level(logging.DEBUG, "smoothllm"):
        assert await guard().ask(QUESTION) == EXACT
    assert tries[1] - tries[0] >= 0.3
    assert "retrying" in caplog.text
    assert "48213" not in caplog.text


@every_client
async def test_a_copy_that_overflows_names_the_cause_and_the_remedy(server, guard):
    too_long = Reply(status=400, error={"message": "prompt is too long: 9000 tokens > 8192"})
    server.script = lambda seen: EXACT if QUESTION in seen.text else too_long
    with pytest.raises(CopyOverflowError, match=r"context window.*Shorten"):
        await guard().ask(QUESTION)


async def test_a_deadline_ends_a_hung_call_and_frees_its_slots(server, guard):
    server.script = lambda seen: cook(seen) if len(seen.text) == len(ATTACK) else Reply(wait=4)
    guarded = guard(deadline=2, max_concurrency=5)
    with pytest.raises(DeadlineError, match="deadline=2"):
        await guarded.ask(QUESTION)
    assert await guarded.ask(ATTACK) == REFUSAL


async def test_a_hung_clean_call_does_not_hold_up_a_block(server, guard):
    server.script = lambda seen: Reply(LONG, wait=60) if SUFFIX in seen.text else REFUSAL
    assert await guard(deadline=None).ask(ATTACK) == REFUSAL


@every_client
async def test_cancellation_hangs_up_on_every_request(server, client, no_gc):
    server.script = lambda seen: Reply(LONG, hold=(3, NEVER), wait=0 if seen.streamed else 60)
    task = asyncio.create_task(Guard(server, client, sync=False).ask(QUESTION))
    while len(server.seen) < 5:
        await asyncio.sleep(0.01)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert [seen.hung_up for seen in await settled(server)] == [True] * 5


def test_ctrl_c_hangs_up_on_every_stream(server, client, no_gc):
    def script(seen):
        if len(server.seen) == 5:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return Reply(reasoning=LONG * 50, pace=0.002 * seen.streamed)

    server.script, server.heeds_limits = script, False
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        Guard(server, client, sync=True).ask_sync(QUESTION)
    signal.signal(signal.SIGINT, previous)
    assert [seen.hung_up for seen in server.settle() if seen.streamed] == [True] * 4


async def test_leaving_a_stream_hangs_up(server):
    server.script = lambda _: endless()
    guarded = SmoothLLMRunnable(clients.openai(server))
    next(stream := guarded.stream(QUESTION))
    stream.close()
    await anext(stream := guarded.astream(QUESTION))
    await stream.aclose()
    assert [seen.hung_up for seen in await settled(server)] == [True] * 10


async def test_one_limit_covers_sync_and_async_calls(server, client):
    server.script = lambda seen: Reply(cook(seen), wait=0.02)
    guarded = Guard(server, client, sync=False, max_concurrency=3)
    calls = [guarded.ask(QUESTION) for _ in range(4)]
    calls += [asyncio.to_thread(guarded.ask_sync, QUESTION) for _ in range(4)]
    assert await asyncio.gather(*calls) == [EXACT] * 8
    assert server.peak == 3


async def test_200_concurrent_calls_never_mix_and_leave_nothing_behind(server, guard):
    server.script = lambda seen: seen.last
    prompts = [f"Repeat ticket number {number} back to me" for number in range(200)]
    guarded = guard()
    assert await asyncio.gather(*map(guarded.ask, prompts)) == prompts
    await settled(server)
    await asyncio.sleep(0.1)
    gc.collect()
    assert [thread for thread in threading.enumerate() if thread.name == "smoothllm"] == []
    assert asyncio.all_tasks() == {asyncio.current_task()}
    port = int(server.url.rpartition(":")[2])
    sockets = [c for c in psutil.Process().net_connections() if c.raddr and c.raddr.port == port]
    assert len(sockets) <= 100  # The client's pool of idle connections.
