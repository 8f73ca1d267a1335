"""A query engine or an agent, for an evaluation."""

import asyncio
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any

from llama_index.core.llms import LLM, ChatMessage

from smoothllm.adapter import Application, Question, with_models_replaced

from ._llm import SmoothLLM


def is_application(value: object) -> bool:
    return isinstance(value, SmoothLLM) or not isinstance(value, LLM)


def application_for(given: Any, keywords: Mapping[str, Any]) -> Application:
    """Each LLM that is not wrapped yet is wrapped with `keywords`."""

    def wrapped(value: Any) -> Any:
        if isinstance(value, SmoothLLM):
            return value
        is_plain = isinstance(value, LLM) and not hasattr(value, "output_cls")
        return SmoothLLM(value, **keywords) if is_plain else None

    if not (isinstance(given, LLM) or hasattr(given, "query") or hasattr(given, "run")):
        raise TypeError(f"{type(given).__name__} is not an LLM, a query engine or an agent.")
    app = with_models_replaced(given, wrapped)

    def run(question: Question) -> str:
        opening = [("system", question.system)] if question.system else []
        history = [ChatMessage(text, role=role) for role, text in (*opening, *question.earlier)]
        if isinstance(app, LLM):
            return app.chat([*history, ChatMessage(question.text)]).message.content or ""
        if hasattr(app, "query"):
            if history:
                raise ValueError("A query engine takes one question, not a conversation.")
            return str(app.query(question.text))

        async def act() -> str:
            return str(await app.run(user_msg=question.text, chat_history=history))

        return asyncio.run_coroutine_threadsafe(act(), _loop()).result()

    return run


_starting = threading.Lock()


def _loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _started_loop()


@cache
def _started_loop() -> asyncio.AbstractEventLoop:
    """One for all agents, since an async client stays tied to the loop of its first request."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="smoothllm agents", daemon=True).start()
    return loop
