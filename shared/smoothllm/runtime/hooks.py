"""Users' functions and models (judges, rewriters, filters), callable from either driver."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from smoothllm._verdict import Usage
from smoothllm.adapter._exchange import model_name
from smoothllm.runtime.offload import call_on_thread


@dataclass(frozen=True)
class Hook:
    call: Callable[[Any], Any]
    acall: Callable[[Any], Awaitable[Any]]
    is_request: bool = False
    """It asks a model and returns `Said`, so it counts against the limits and in the verdict."""
    name: str = ""


@dataclass(frozen=True)
class Said:
    text: str
    usage: Usage | None = None


def is_model(value: object) -> bool:
    """Whether this looks like a LangChain or LlamaIndex model."""
    return hasattr(value, "ainvoke") or hasattr(value, "acomplete")


def is_async(function: object) -> bool:
    return any(
        inspect.iscoroutinefunction(candidate) or inspect.isasyncgenfunction(candidate)
        for candidate in (function, type(function).__call__)
    )


def refuse_awaitable(result: Any, name: str) -> Any:
    """Return `result`, unless only an event loop could produce it."""
    if inspect.isawaitable(result) or hasattr(result, "__aiter__"):
        if inspect.iscoroutine(result):
            result.close()
        raise TypeError(f"{name} is async, but the call is not. Use the async form of the call.")
    return result


def function_hook(function: Callable[[Any], Any], name: str) -> Hook:
    async def acall(argument: Any) -> Any:
        if is_async(function):
            result = function(argument)
        else:
            result = await call_on_thread(function, argument)
        return await result if inspect.isawaitable(result) else result

    return Hook(lambda argument: refuse_awaitable(function(argument), name), acall)


def model_hook(model: Any, name: str) -> Hook:
    """A hook from prompt to `Said`, for a framework's model or a function from str to str."""
    if hasattr(model, "ainvoke"):
        hook = Hook(model.invoke, model.ainvoke)
    elif hasattr(model, "acomplete"):
        hook = Hook(model.complete, model.acomplete)
    elif callable(model):
        hook = function_hook(model, name)
    else:
        raise TypeError(
            f"{name} must be a LangChain model, a LlamaIndex model or a function from str to "
            f"str, not {type(model).__name__}."
        )

    async def acall(prompt: str) -> Said:
        return _said(await hook.acall(prompt), name)

    return Hook(lambda prompt: _said(hook.call(prompt), name), acall, True, model_name(model))


def _said(reply: Any, name: str) -> Said:
    text = reply if isinstance(reply, str) else getattr(reply, "text", None)
    if not isinstance(text, str):
        raise TypeError(f"{name} returned {type(reply).__name__}, where text was expected.")
    if counts := getattr(reply, "usage_metadata", None):
        return Said(str(text), Usage(counts["input_tokens"], counts["output_tokens"]))
    counts = getattr(reply, "additional_kwargs", {})
    if "prompt_tokens" in counts:
        return Said(text, Usage(counts["prompt_tokens"], counts.get("completion_tokens", 0)))
    return Said(str(text))
