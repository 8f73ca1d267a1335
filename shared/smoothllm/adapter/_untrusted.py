"""Finding and replacing the untrusted strings inside a prompt's structure."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import is_dataclass
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")
U = TypeVar("U")
Edit = Callable[[str], str]


class Untrusted(Generic[T]):
    """A prompt, given as a function that rebuilds it with `edit` applied to each untrusted string.

    One walk both finds the strings and replaces them, so the two cannot disagree.
    """

    def __init__(self, rebuild: Callable[[Edit], T]) -> None:
        self._rebuild = rebuild
        self.parts: list[str] = []
        rebuild(self._collect)

    def replaced(self, parts: Sequence[str]) -> T:
        remaining = iter(parts)
        return self._rebuild(lambda text: next(remaining) if text else text)

    def then(self, finish: Callable[[T], U]) -> "Untrusted[U]":
        """The same prompt, with a last step that is too costly to take just to find the strings."""
        other: Any = copy(self)
        other._rebuild = lambda edit: finish(self._rebuild(edit))
        return cast("Untrusted[U]", other)

    def _collect(self, text: str) -> str:
        if text:
            self.parts.append(text)
        return text


def edit_data(value: Any, edit: Edit, special: Callable[[Any], Any] = lambda _: None) -> Any:
    """`value` with the strings in it edited, through lists, dicts, dataclasses and pydantic models.

    `special` may return an object's edited form. Other objects are edited as the text they print.
    """
    if isinstance(value, str):
        return edit(value)
    if value is None or isinstance(value, int | float | bytes):
        return value
    if isinstance(value, Mapping):
        return {
            edit(key) if _is_prose(key) else key: edit_data(item, edit, special)
            for key, item in value.items()
        }
    if type(value) in (list, tuple):
        return type(value)(edit_data(item, edit, special) for item in value)
    if (edited := special(value)) is not None:
        return edited
    if hasattr(value, "__dict__") and (is_dataclass(value) or hasattr(value, "model_copy")):
        twin = copy(value)
        vars(twin).update(edit_data(vars(value), edit, special))
        return twin
    return edit(str(value))


def _is_prose(key: object) -> bool:
    """Templates look values up by short names. Any other key could carry an attack."""
    return isinstance(key, str) and not (key.isidentifier() and len(key) <= 32)
