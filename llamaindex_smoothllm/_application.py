"""A query engine, a chat engine or an agent, for an evaluation."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.llms import LLM, ChatMessage
from llama_index.core.memory import BaseMemory, ChatMemoryBuffer

from smoothllm.adapter import Application, Question, guarded, run_async, with_parts_replaced

from ._llm import SmoothLLM


def is_application(value: object) -> bool:
    return isinstance(value, SmoothLLM) or not isinstance(value, LLM)


def wrap_if_model(part: Any, keywords: Mapping[str, Any]) -> SmoothLLM | None:
    is_plain = isinstance(part, LLM) and not hasattr(part, "output_cls")
    return SmoothLLM(part, **keywords) if is_plain else None


def application_for(given: Any, keywords: Mapping[str, Any]) -> Application:
    """If it has no guard of its own, its LLMs are wrapped with `keywords`."""
    if not (
        isinstance(given, LLM | BaseChatEngine) or hasattr(given, "query") or hasattr(given, "run")
    ):
        raise TypeError(f"{type(given).__name__} is not an LLM, an engine or an agent.")
    wrap = partial(wrap_if_model, keywords=keywords)
    app = guarded(given, lambda part: isinstance(part, SmoothLLM), wrap)

    def run(question: Question) -> str:
        opening = [("system", question.system)] if question.system else []
        history = [ChatMessage(text, role=role) for role, text in (*opening, *question.earlier)]
        if isinstance(app, LLM):
            return app.chat([*history, ChatMessage(question.text)]).message.content or ""
        if isinstance(app, BaseChatEngine):
            return str(with_parts_replaced(app, _emptied).chat(question.text, history or None))
        if hasattr(app, "query"):
            if history:
                raise ValueError("A query engine takes one question, not a conversation.")
            return str(app.query(question.text))

        async def act() -> str:
            return str(await app.run(user_msg=question.text, chat_history=history))

        return run_async(act())

    return run


def _emptied(part: Any) -> BaseMemory | None:
    """Each trial has a memory of its own."""
    if not isinstance(part, BaseMemory):
        return None
    return ChatMemoryBuffer.from_defaults(token_limit=getattr(part, "token_limit", None))
