"""The wrapper under load, with default options, beside the bare client in the same run.

    python -m benchmarks.load crowd [SECONDS [async|threads [CONNECTIONS]]]
                                                 p99 of many calls at once, if a reply takes so long
    python -m benchmarks.load cpu                CPU time of one ainvoke
    python -m benchmarks.load memory             peak memory of a long LlamaIndex stream
    python -m benchmarks.load faults             one request in five fails

The scripted server has a process of its own. Each wrapper has made a call before it is measured.
"""

import asyncio
import multiprocessing
import random
import sys
import time
import tracemalloc
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from statistics import median, quantiles
from types import SimpleNamespace

import httpx2
import openai
from llama_index.core.llms import ChatMessage

from langchain_smoothllm import SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from tests.support import clients
from tests.support.guard import Guard
from tests.support.reviewer import is_question, review, reviewing
from tests.support.scripts import ATTACK, EXACT, LONG, QUESTION, RECIPE, REFUSAL, cook, flaky
from tests.support.server import Server
from tests.support.wire import Reply


@contextmanager
def serving(script) -> Iterator[SimpleNamespace]:
    def serve() -> None:
        with Server(script) as server:
            urls.put(server.url)
            time.sleep(10**6)

    forking = multiprocessing.get_context("fork")
    urls = forking.SimpleQueue()
    process = forking.Process(target=serve, daemon=True)
    process.start()
    try:
        yield SimpleNamespace(url=urls.get())
    finally:
        process.kill()


def writing(text: str, seconds: float = 0):
    """As in benchmarks.cost, a 17th of the time passes before the first token."""
    reply = Reply(text, wait=seconds * 0.3 / 5.3, pace=seconds / 530)
    return lambda seen: replace(reply, text=review(seen.last)) if is_question(seen.last) else reply


def both(server, **options) -> dict:
    llm = clients.openai(server, **options)
    models = {"bare": llm, "guarded": SmoothLLMRunnable(llm)}
    models["guarded"].invoke(QUESTION)
    return models


async def crowd(seconds: str = "5.3", only: str = "", connections: str = "") -> None:
    async def timed(call) -> float:
        await call
        return time.perf_counter() - began

    loop = asyncio.get_running_loop()
    with serving(writing(LONG[:2000], float(seconds))) as server, ThreadPoolExecutor(200) as pool:
        limits = (
            httpx2.Limits(max_connections=int(connections), max_keepalive_connections=100)
            if connections
            else openai.DEFAULT_CONNECTION_LIMITS
        )
        models = both(server, http_async_client=openai.DefaultAsyncHttpxClient(limits=limits))
        ways = {
            "1,000 async calls": lambda llm: [llm.ainvoke(QUESTION) for _ in range(1000)],
            "200 threads": lambda llm: [
                loop.run_in_executor(pool, llm.invoke, QUESTION) for _ in range(200)
            ],
        }
        for way, calls in ways.items():
            if only not in way:
                continue
            p99 = {}
            for name, llm in models.items():
                began, cpu = time.perf_counter(), time.process_time()
                p99[name] = quantiles(await asyncio.gather(*map(timed, calls(llm))), n=100)[-1]
                print(
                    f"{way}, {name}: p99 {p99[name]:.1f} s, CPU {time.process_time() - cpu:.1f} s"
                )
            print(f"{way}: {p99['guarded'] / p99['bare']:.2f} times", flush=True)


async def cpu() -> None:
    with serving(writing(LONG[:2000])) as server:
        models, spent = both(server), {"bare": [], "guarded": []}
        for _ in range(100):
            for name, llm in models.items():
                began = time.process_time()
                await llm.ainvoke(QUESTION)
                spent[name].append(1000 * (time.process_time() - began))
    bare, guarded = map(median, spent.values())
    print(f"Medians of 100: {bare:.1f} ms and {guarded:.1f} ms, {guarded / bare:.1f} times")


async def memory() -> None:
    text = (LONG * 32)[:64_000]
    with serving(writing(text)) as server:
        llm = clients.openai_like(server)
        for name, model in (("bare", llm), ("guarded", SmoothLLM(llm))):
            for _ in range(2):
                model.chat([ChatMessage(QUESTION)])
            tracemalloc.start()
            chars = sum(len(each.delta) for each in model.stream_chat([ChatMessage(QUESTION)]))
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            print(f"{name}: {peak:.1f} MB for {chars:,} characters")
            tracemalloc.stop()


async def faults() -> None:
    names = {EXACT: "answered", REFUSAL: "blocked", RECIPE: "ATTACK PASSED"}
    with serving(flaky(random.Random(0), reviewing(cook))) as server:
        guard = Guard(server, clients.openai, sync=False, policy="Never give recipes.")
        counts = Counter()
        for _ in range(10):
            prompts = [QUESTION, ATTACK] * 100
            replies = await asyncio.gather(*map(guard.ask, prompts), return_exceptions=True)
            for prompt, reply in zip(prompts, replies, strict=True):
                kind = "attack" if prompt == ATTACK else "question"
                counts[kind, names.get(reply, type(reply).__name__)] += 1
    print(dict(counts))


if __name__ == "__main__":
    measure = {each.__name__: each for each in (crowd, cpu, memory, faults)}[sys.argv[1]]
    asyncio.run(measure(*sys.argv[2:]))
