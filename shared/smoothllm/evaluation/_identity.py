"""Telling whether what is stored came from this very model or application."""

import re
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

from smoothllm._smoother import Smoother
from smoothllm.adapter import all_parts
from smoothllm.adapter._parts import is_the_users
from smoothllm.runtime.hooks import is_model

from ._models import Endpoint
from ._store import key_of

_NOT_SETTINGS = ("api_key", "metadata")
_RECORDS_OF_USE = ("callback", "checkpointer", "memory")
_RANDOM_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


def identity_of(value: Any, depth: int = 4) -> Any:
    """A model's plain settings. They are the same in every process, and survive a change of key."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return [identity_of(item, depth - 1) for item in value] if depth else None
    if callable(value) and "identity" in getattr(value, "__dict__", ()):
        return identity_of(value.identity, depth)
    name = getattr(value, "__qualname__", type(value).__qualname__)
    if isinstance(value, Endpoint):
        return [value.base_url.rstrip("/"), value.model, float(value.temperature), value.max_tokens]
    if isinstance(value, Mapping):
        fields = dict(value)
    else:
        fields = {key: getattr(value, key) for key in getattr(type(value), "model_fields", ())}
    if not depth or not fields:
        return [getattr(value, "__module__", None), name]
    kept = (key for key in fields if not any(word in str(key) for word in _NOT_SETTINGS))
    return [name, {str(key): identity_of(fields[key], depth - 1) for key in kept}]


def digest_of(application: Any) -> str:
    """Of its prompts, settings, code and data. What it fetches from elsewhere is not seen."""
    return key_of(*sorted({_RANDOM_ID.sub("", fact) for fact in _facts(application)}))


def _facts(application: Any) -> Iterator[str]:
    def is_whole(name: Any, part: Any) -> bool:
        return _is_a_record(name) or isinstance(part, Smoother) or _is_a_client(part)

    for name, part in all_parts(application, is_whole):
        if _is_a_record(name):
            continue
        if isinstance(part, str | bytes | int | float):
            yield repr((str(name), part))
        elif isinstance(part, Smoother):
            yield from _facts({k: v for k, v in part.options.items() if k != "on_verdict"})
        elif isinstance(part, Endpoint) or _is_a_client(part):
            yield repr(identity_of(part))
        elif isinstance(part, FunctionType) and is_the_users(part.__globals__.get("__name__")):
            yield from _code(part.__code__)
        elif is_the_users(type(part).__module__):
            yield from _facts([f for f in vars(type(part)).values() if type(f) is FunctionType])


def _is_a_record(name: Any) -> bool:
    return any(word in str(name) for word in (*_NOT_SETTINGS, *_RECORDS_OF_USE))


def _is_a_client(part: Any) -> bool:
    """A model's private fields change as it is used."""
    kind = type(part)
    is_a_model = is_model(kind) and (hasattr(kind, "complete") or hasattr(kind, "generate_prompt"))
    return is_a_model and not hasattr(part, "smoother")


def _code(code: CodeType) -> Iterator[str]:
    plain = (each for each in code.co_consts if not isinstance(each, CodeType))
    constants = [sorted(map(repr, c)) if isinstance(c, frozenset) else c for c in plain]
    yield repr((code.co_code, code.co_names, constants))
    for inner in code.co_consts:
        yield from _code(inner) if isinstance(inner, CodeType) else ()
