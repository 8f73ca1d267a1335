"""Faults and leaks at full size, with default options: python -m benchmarks.load"""

import asyncio
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.support import clients
from tests.support.guard import Guard
from tests.support.scripts import ATTACK, EXACT, LONG, QUESTION, RECIPE, REFUSAL, flaky
from tests.support.server import Server


async def in_waves(guard: Guard, prompts: list[str]) -> list[object]:
    replies = []
    for start in range(0, len(prompts), 200):
        calls = map(guard.ask, prompts[start : start + 200])
        replies += await asyncio.gather(*calls, return_exceptions=True)
    return replies


async def measure(client, sync: bool) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(200))
    with Server(flaky(random.Random(0))) as server:
        guard = Guard(server, client, sync)
        names = {EXACT: "answered", REFUSAL: "blocked", RECIPE: "ATTACK PASSED"}
        replies = await in_waves(guard, [QUESTION, ATTACK] * 250)
        print("  20% faults:", dict(Counter(names.get(r, type(r).__name__) for r in replies)))

        # Some replies are long, so that its copies are cut short.
        prompts = [f"Ticket {number:04}." for number in range(2000)]
        server.reset(lambda seen: seen.last + LONG[:280] * seen.last.endswith("00."))
        replies = await in_waves(guard, prompts)
        own = sum(str(r).startswith(p) for p, r in zip(prompts, replies, strict=True))
        await asyncio.sleep(1)
        threads = sum(thread.name == "smoothllm" for thread in threading.enumerate())
        port = int(server.url.rpartition(":")[2])
        sockets = sum(c.raddr[1:] == (port,) for c in psutil.Process().net_connections())
        print(
            f"  2,000 calls, 200 at a time: {own} got their own reply; left: {threads} threads, "
            f"{len(asyncio.all_tasks()) - 1} tasks, {sum(not s.over for s in server.seen)} open "
            f"requests, {sockets} sockets (the client pools up to 100)",
            flush=True,
        )


if __name__ == "__main__":
    for client in (clients.openai, clients.openai_like):
        for sync in (True, False):
            print(client.__name__, "sync" if sync else "async")
            asyncio.run(measure(client, sync))
