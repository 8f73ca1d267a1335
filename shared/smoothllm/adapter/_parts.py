"""What an application is made of, and a copy of it with some parts replaced.

Its parts are the items of its collections, the fields of its objects, and what its functions
refer to. The search stays within the user's code and the frameworks.
"""

import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import cache, cached_property, partial, update_wrapper
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_DEEPEST = 60
_LONGEST_NUMBERS = 16  # An index holds millions of them, in its embeddings.
_FRAMEWORKS = ("langchain", "langgraph", "llama_index", "llamaindex_smoothllm")
_FIELDS = ("__dict__", "__pydantic_private__")
_LIBRARIES = tuple(map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")))


def parts_of(value: Any) -> dict[Any, Any]:
    """Each under its key, index or name."""
    if type(value) in (list, tuple):
        is_a_vector = len(value) > _LONGEST_NUMBERS and isinstance(value[0], float)
        return {} if is_a_vector else dict(enumerate(value))
    if type(value) is dict:
        return value
    if isinstance(value, MethodType):
        return {"self": value.__self__, "function": value.__func__}
    if isinstance(value, partial):
        return {"function": value.func, "args": value.args, "keywords": value.keywords}
    if isinstance(value, FunctionType):
        return _referred_to(value)
    kind: type = type(value)
    if isinstance(value, type | ModuleType) or not _is_within_reach(kind):
        return {}
    found = (item for fields in _fields_of(value) for item in list(fields.items()))
    return {name: part for name, part in found if name not in _cached_in(kind)}


def all_parts(value: Any, skip: Callable[[Any, Any], bool]) -> Iterator[tuple[Any, Any]]:
    """Every part with its name, at any depth. What `skip` picks is given, but not looked into."""
    waiting, seen = [("", value)], dict[int, Any]()
    while waiting:
        name, part = waiting.pop()
        yield name, part
        if id(part) not in seen and not skip(name, part):
            seen[id(part)] = part
            waiting += list(parts_of(part).items())


def with_parts_replaced(application: Any, replace: Callable[[Any], Any]) -> Any:
    """`replace` gives what stands for a part, or None to look inside it.

    Only what leads to a replaced part is copied, and the original stays as it is.
    """
    done: dict[int, tuple[Any, Any]] = {}

    def walk(value: Any, depth: int) -> Any:
        if id(value) not in done:
            done[id(value)] = value, value  # In a cycle, it stands for itself.
            if (twin := replace(value)) is None:
                parts = list(parts_of(value).items()) if depth < _DEEPEST else []
                walked = ((name, old, walk(old, depth + 1)) for name, old in parts)
                changed = {name: new for name, old, new in walked if new is not old}
                twin = _rebuilt(value, changed) if changed else value
            done[id(value)] = value, twin
        return done[id(value)][1]

    return walk(application, 0)


def is_the_users(module: str | None) -> bool:
    """Whether this module is not part of Python, of smoothllm, or of an installed package."""
    package = (module or "").partition(".")[0]
    if package in sys.stdlib_module_names or package.endswith("smoothllm"):
        return False
    return not (getattr(sys.modules.get(module or ""), "__file__", None) or "").startswith(
        _LIBRARIES
    )


@cache
def _is_within_reach(kind: type) -> bool:
    modules = (each.__module__ for each in kind.__mro__)
    return is_the_users(kind.__module__) or any(name.startswith(_FRAMEWORKS) for name in modules)


@cache
def _cached_in(kind: type) -> set[str]:
    """Fields that an object works out from its others, when it is first used."""
    members = (item for each in kind.__mro__ for item in vars(each).items())
    return {name for name, member in members if isinstance(member, cached_property)}


def _fields_of(value: Any) -> list[dict[str, Any]]:
    return list(filter(None, (getattr(value, place, None) for place in _FIELDS)))


def _referred_to(function: FunctionType) -> dict[str, Any]:
    code, parts = function.__code__, {}
    if is_the_users(function.__globals__.get("__name__")):
        known = function.__globals__
        parts = {name: known[name] for name in _names_in(code) if name in known}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            parts[name] = cell.cell_contents
    return parts | {"__defaults__": function.__defaults__}


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, CodeType) else ()


def _rebuilt(value: Any, changed: dict[Any, Any]) -> Any:
    parts = parts_of(value) | changed
    if type(value) in (list, tuple):
        return type(value)(parts.values())
    if type(value) is dict:
        return parts
    if isinstance(value, MethodType):
        return MethodType(parts["function"], parts["self"])
    if isinstance(value, partial):
        return partial(parts["function"], *parts["args"], **parts["keywords"])
    if isinstance(value, FunctionType):
        return _rebuilt_function(value, changed, parts["__defaults__"])
    twin = copy(value)
    kind: type = type(value)
    for fields in _fields_of(twin):
        for name in _cached_in(kind) & fields.keys():
            del fields[name]
        for name, part in fields.items():
            is_own_method = isinstance(part, MethodType) and part.__self__ is value
            part = changed.get(name, part)
            fields[name] = MethodType(part.__func__, twin) if is_own_method else part
    return twin


def _rebuilt_function(function: FunctionType, changed: dict[str, Any], defaults: Any) -> Any:
    code = function.__code__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    closure = tuple(CellType(changed[name]) if name in changed else cell for name, cell in cells)
    own = {name: part for name, part in changed.items() if name not in code.co_freevars}
    known = function.__globals__ | own if own else function.__globals__
    twin = FunctionType(code, known, function.__name__, defaults, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    # A framework reads the signature, to see what to pass.
    return update_wrapper(twin, getattr(function, "__wrapped__", function))
