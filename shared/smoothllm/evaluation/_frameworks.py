"""Telling an application from a bare model, and finding the adapter that can run it."""

from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from smoothllm._smoother import Smoother
from smoothllm.adapter import Application, Question, Request, all_parts, guarded, run_async
from smoothllm.adapter._function import exchange_for

WRAPPER_KEYWORDS = ("prompt", "untrusted", "untrusted_roles")

_ADAPTERS = {"langchain": "langchain_smoothllm", "llama_index": "llamaindex_smoothllm"}


def application_of(value: Any, keywords: Mapping[str, Any]) -> Application | None:
    """None for a bare model, unless `keywords` need its wrapper."""
    given = keywords.keys() & WRAPPER_KEYWORDS
    application: Application | None
    if adapter := _adapter_for(value):
        is_whole = adapter.is_application(value) or given
        application = adapter.application_for(value, keywords) if is_whole else None
    else:
        application = _of_a_function(value, keywords) if callable(value) else None
    if given and application is None:
        raise TypeError(f"{given.pop()} needs a LangChain or LlamaIndex model.")
    return application


def _adapter_for(value: Any) -> ModuleType | None:
    modules = [kind.__module__ for kind in type(value).__mro__]
    names = (name for top, name in _ADAPTERS.items() if any(m.startswith(top) for m in modules))
    return next(map(import_module, names), None)


def _of_a_function(
    function: Callable[[str], Any], keywords: Mapping[str, Any]
) -> Application | None:
    """None if it uses no guard and no framework's model: it then stands for a model itself."""

    def wrap(part: Any) -> Any:
        adapter = _adapter_for(part)
        return adapter and adapter.wrap_if_model(part, keywords)

    def is_guard(part: Any) -> bool:
        return isinstance(part, Smoother)

    twin = guarded(function, is_guard, wrap)
    if not any(is_guard(part) for _, part in all_parts(twin, lambda *_: False)):
        return None

    async def answer(question: Question) -> str:
        exchange = exchange_for(twin, question.text, question.system, question.earlier)
        pieces = exchange.asend(Request([question.text], clean=True))
        return "".join([piece.text async for piece in pieces])

    return lambda question: run_async(answer(question))
