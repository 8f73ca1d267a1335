"""The core's own time, with a model that answers at once: python -m benchmarks.core"""

import asyncio
import time
import timeit
import tracemalloc
from statistics import median

from smoothllm import Smoother, perturb
from tests.support.scripts import LONG, QUESTION_JA

CALLS = 1000


async def time_async(smoother: Smoother, prompt: str) -> list[float]:
    async def ask(_: str) -> str:
        return LONG

    times = []
    for _ in range(CALLS):
        began = time.perf_counter()
        await smoother.arun(ask, prompt)
        times.append(time.perf_counter() - began)
    return times


def main() -> None:
    smoother, prompt = Smoother(), LONG[:1000]
    sync = timeit.repeat(lambda: smoother.run(lambda _: LONG, prompt), number=1, repeat=CALLS)
    for name, times in (("run", sync), ("arun", asyncio.run(time_async(smoother, prompt)))):
        print(f"{name}, 1,000 characters: {median(times) * 1000:.2f} ms (median of {CALLS})")
    for language, unit in (("English", LONG), ("Japanese", QUESTION_JA)):
        for size in (10**6, 10**7):
            text = (unit * (size // len(unit) + 1))[:size]
            for kind in ("swap", "insert", "patch"):
                times = timeit.repeat(lambda: perturb(text, kind), number=1, repeat=5)  # noqa: B023
                tracemalloc.start()
                perturb(text, kind)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                print(
                    f"{kind}, {size:,} {language} characters: {median(times) * 1000:.0f} ms, "
                    f"{peak / size:.0f} bytes a character"
                )


if __name__ == "__main__":
    main()
