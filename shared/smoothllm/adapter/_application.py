"""What an evaluation needs to run a whole application."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from types import MethodType
from typing import Any

from smoothllm.adapter._messages import Turns

_DEEPEST = 8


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


def with_models_replaced(value: Any, replace: Callable[[Any], Any], depth: int = _DEEPEST) -> Any:
    """A copy of an application with other models in it. The original stays as it is.

    `replace` gives what stands for a model, and None for any other object. Models that only a
    function knows of are out of reach.
    """
    if (model := replace(value)) is not None:
        return model
    if not depth or isinstance(value, type):
        return value
    if type(value) in (list, tuple):
        items = [with_models_replaced(item, replace, depth - 1) for item in value]
        return value if all(map(_is_same, items, value)) else type(value)(items)
    if type(value) is dict:
        items = [with_models_replaced(item, replace, depth - 1) for item in value.values()]
        same = all(map(_is_same, items, value.values()))
        return value if same else dict(zip(value, items, strict=True))
    if not (hasattr(value, "__dict__") and _is_a_frameworks(value)):
        return value
    twin = value
    for place in ("__dict__", "__pydantic_private__"):
        fields = getattr(value, place, None)
        if fields and (changed := with_models_replaced(fields, replace, depth)) is not fields:
            twin = copy(value) if twin is value else twin
            own = (
                item
                for item in fields.items()
                if isinstance(item[1], MethodType) and item[1].__self__ is value
            )
            rebound = {name: MethodType(method.__func__, twin) for name, method in own}
            getattr(twin, place).update(changed | rebound)
    return twin


def _is_same(one: object, other: object) -> bool:
    return one is other


def _is_a_frameworks(value: object) -> bool:
    modules = (kind.__module__ for kind in type(value).__mro__)
    return any(module.startswith(("langchain", "llama_index")) for module in modules)
