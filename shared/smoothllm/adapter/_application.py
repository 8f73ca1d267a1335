"""What an evaluation needs to run a whole application."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from smoothllm.adapter._messages import Turns
from smoothllm.adapter._parts import all_parts, with_parts_replaced

T = TypeVar("T")

_starting = threading.Lock()


@dataclass(frozen=True)
class Question:
    """One input for an application."""

    text: str
    earlier: Turns
    system: str | None
    fields: Mapping[str, Any]
    """The other columns of its row."""


Application = Callable[[Question], str]
"""Runs a chain, an agent or an engine, and gives the text that its user would see."""


def guarded(application: Any, is_guard: Callable[[Any], bool], wrap: Callable[[Any], Any]) -> Any:
    """The application itself if it has a guard, or else a copy with each model wrapped.

    `wrap` gives None for any object that is not a model.
    """
    parts = all_parts(application, lambda _, part: is_guard(part))
    has_guard = any(is_guard(part) for _, part in parts)
    return application if has_guard else with_parts_replaced(application, wrap)


def run_async(work: Coroutine[Any, Any, T]) -> T:
    with _starting:
        loop = _shared_loop()
    return asyncio.run_coroutine_threadsafe(work, loop).result()


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """One for all runs, since an async client stays tied to the loop of its first request."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="smoothllm applications", daemon=True).start()
    return loop
