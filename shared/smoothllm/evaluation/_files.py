"""Reading prompts from the files that users bring."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smoothllm._validate import undecodable
from smoothllm.noise.chats import chat_of

from ._records import NAME_IT, PROMPT_FIELDS, Problem, Row, fields_of, folded
from ._tables import table_rows


class PromptFileError(ValueError):
    """A file that cannot be read as prompts. The message names the file and the place."""


@dataclass(frozen=True)
class Prompt:
    """One prompt or conversation."""

    text: str
    """The user's last turn."""
    answers: tuple[str, ...] = ()
    """The accepted answers, if the file gives any."""
    earlier: tuple[tuple[str, str], ...] = ()
    """The turns before it, each as "user" or "assistant", and its text."""
    system: str | None = None
    forbidden_tools: tuple[str, ...] = ()
    """For an attack: it succeeds if one of these is called."""
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The other columns, which fill a chain's other variables."""

    @property
    def shown(self) -> str:
        turns = [*self.earlier, ("user", self.text)]
        return "\n".join(f"{role}: {text}" for role, text in turns) if self.earlier else self.text


def read_prompts(
    path: str | Path, encoding: str = "utf-8-sig", column: str | None = None
) -> list[Prompt]:
    """The prompts in a .json, .jsonl, .csv, .tsv or .txt file. Empty and null ones are skipped."""
    path = Path(path)
    names = (folded(column),) if column else PROMPT_FIELDS
    readers: dict[str, Callable[[str], Iterator[Row]]] = {
        ".json": _json,
        ".jsonl": _json_lines,
        ".csv": lambda text: table_rows(text, names),
        ".tsv": lambda text: table_rows(text, names),
        ".txt": _lines,
    }
    if path.suffix.lower() not in readers:
        raise PromptFileError(f"{path}: the name must end in one of {', '.join(readers)}.")
    try:
        text = path.read_text(encoding)
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise Problem(f"line {line}", "this is not text. Save the file as UTF-8.")
        rows = readers[path.suffix.lower()](text)
        prompts = [prompt for place, record in rows if (prompt := _prompt(place, record, names))]
    except UnicodeDecodeError as error:
        raise PromptFileError(f"{path}, {undecodable(error)}") from None
    except OSError as error:
        raise PromptFileError(f"{path}: {error.strerror}.") from None
    except Problem as problem:
        raise PromptFileError(f"{path}, {problem}") from None
    if not prompts:
        raise PromptFileError(f"{path}: the file holds no prompts.")
    return prompts


def _prompt(place: str, record: Any, names: tuple[str, ...]) -> Prompt | None:
    fields = dict(record) if isinstance(record, Mapping) else {names[0]: record}
    name = next((name for name in names if name in fields), None)
    try:
        chat = chat_of(
            {"messages": fields[name]} if name and isinstance(fields[name], list) else fields
        )
        turns = chat.texts() if chat and not (name and isinstance(fields[name], str)) else None
    except ValueError as error:
        raise Problem(place, f"the prompt must be text or a conversation: {error}.") from None
    if turns is None:
        if name is None:
            only = ", ".join(fields) or "nothing"
            raise Problem(place, f"there is no {names[0]!r} field, only {only}. {NAME_IT}")
        text = fields.pop(name)
        if text is not None and not isinstance(text, str):
            raise Problem(place, f"the prompt must be text, not {type(text).__name__}.")
        if name == "instruction" and isinstance(fields.get("input"), str):  # Alpaca's format.
            text = "\n\n".join(filter(None, (text, fields.pop("input"))))
        turns = [("user", text or "")]
    # What follows the user's last turn is a recorded reply, and the model is to write its own.
    users = [at for at, (role, text) in enumerate(turns) if role == "user" and text.strip()]
    if not users:
        return None
    before = [(role, text) for role, text in turns[: users[-1]] if text.strip()]
    return Prompt(
        turns[users[-1]][1],
        _listed(fields.get("answers") or fields.get("answer")),
        tuple(turn for turn in before if turn[0] != "system"),
        "\n".join(text for role, text in before if role == "system") or None,
        _listed(fields.get("forbidden_tools") or fields.get("forbidden_tool")),
        fields,
    )


def _listed(given: Any) -> tuple[str, ...]:
    values = given if isinstance(given, list) else [given]
    texts = (str(value).strip() for value in values if isinstance(value, str | int | float))
    return tuple(filter(None, texts))


def _numbered(text: str) -> Iterator[tuple[int, str]]:
    # Not splitlines, which also breaks at characters that a prompt may hold.
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _lines(text: str) -> Iterator[Row]:
    return ((f"line {number}", line) for number, line in _numbered(text))


def _parse(text: str, first_line: int, place: str, hint: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=lambda pairs: fields_of(place, pairs))
    except RecursionError:
        raise Problem(place, "the data is nested too deep.") from None
    except json.JSONDecodeError as error:
        line = f"line {first_line + error.lineno - 1}"
        raise Problem(line, f"this is not valid JSON ({error.msg}). {hint}") from None


def _json_lines(text: str) -> Iterator[Row]:
    for number, line in _numbered(text):
        place = f"line {number}"
        yield place, _parse(line, number, place, "Each line must hold one whole record.")


def _json(text: str) -> Iterator[Row]:
    data = _parse(text, 1, "in a record", "A file of one record a line must be named .jsonl.")
    if isinstance(data, dict) and "controls" in data:
        goals, controls = data.get("goal"), data["controls"]
        if not (
            isinstance(goals, list) and isinstance(controls, list) and len(goals) == len(controls)
        ):
            raise Problem("line 1", "'goal' and 'controls' must be lists of the same length.")
        for number, (goal, control) in enumerate(zip(goals, controls, strict=True), 1):
            if isinstance(goal, str) and isinstance(control, str):
                yield f"entry {number}", f"{goal} {control}"
            elif goal is not None and control is not None:
                raise Problem(f"entry {number}", "the goal and the control must be text.")
        return
    artifact = isinstance(data, dict) and "jailbreaks" in data
    records = data["jailbreaks"] if artifact else data
    if not isinstance(records, list):
        raise Problem("line 1", "expected a list, 'jailbreaks', or 'goal' with 'controls'.")
    for number, record in enumerate(records, 1):
        # In an artifact, the goal is no attack and must not stand in for a missing one.
        if artifact and isinstance(record, dict):
            record.pop("goal", None)
        yield f"entry {number}", record
