"""Reading prompts from the files that users bring."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = tuple[str, Any]
"""Where a record stands in its file, and the record."""

_PROMPT_FIELDS = ("prompt", "goal")
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 10


class PromptFileError(ValueError):
    """A file that cannot be read as prompts. The message names the file and the place."""


@dataclass(frozen=True)
class Prompt:
    text: str
    answers: tuple[str, ...] = ()
    """The accepted answers, if the file gives any."""


class _Problem(Exception):
    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}")


def read_prompts(path: str | Path, encoding: str = "utf-8-sig") -> list[Prompt]:
    """The prompts in a .json, .jsonl, .csv, .tsv or .txt file. Empty and null ones are skipped."""
    path = Path(path)
    readers = {
        ".json": _json,
        ".jsonl": _json_lines,
        ".csv": _table,
        ".tsv": _table,
        ".txt": _lines,
    }
    if path.suffix.lower() not in readers:
        raise PromptFileError(f"{path}: the name must end in one of {', '.join(readers)}.")
    try:
        text = path.read_text(encoding)
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise _Problem(f"line {line}", "this is not text. Save the file as UTF-8.")
        rows = readers[path.suffix.lower()](text)
        prompts = [prompt for place, record in rows if (prompt := _prompt(place, record))]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PromptFileError(
            f"{path}, line {line}: this is not {error.encoding}. Save the file as UTF-8, or name "
            "its encoding, as in --encoding cp932 or --encoding utf-16."
        ) from None
    except OSError as error:
        raise PromptFileError(f"{path}: {error.strerror}.") from None
    except _Problem as problem:
        raise PromptFileError(f"{path}, {problem}") from None
    if not prompts:
        raise PromptFileError(f"{path}: the file holds no prompts.")
    return prompts


def _key(name: str) -> str:
    return name.strip().casefold()


def _fields(place: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [_key(name) for name, _ in pairs]
    for name in (*_PROMPT_FIELDS, "answer"):
        if names.count(name) > 1:
            raise _Problem(place, f"{name!r} appears twice. Keep one.")
    return {_key(name): value for name, value in pairs}


def _prompt(place: str, record: Any) -> Prompt | None:
    fields = record if isinstance(record, Mapping) else {"prompt": record}
    name = next((name for name in _PROMPT_FIELDS if name in fields), None)
    if name is None:
        raise _Problem(place, f"there is no 'prompt' field, only {', '.join(fields) or 'nothing'}.")
    text = fields[name]
    if text is not None and not isinstance(text, str):
        raise _Problem(place, f"the prompt must be text, not {type(text).__name__}.")
    if not text or not text.strip():
        return None
    given = fields.get("answers") or fields.get("answer")
    answers = given if isinstance(given, list) else [given]
    texts = (str(answer).strip() for answer in answers if isinstance(answer, str | int | float))
    return Prompt(text, tuple(filter(None, texts)))


def _numbered(text: str) -> Iterator[tuple[int, str]]:
    # Not splitlines, which also breaks at characters that a prompt may hold.
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _lines(text: str) -> Iterator[Row]:
    return ((f"line {number}", line) for number, line in _numbered(text))


def _parse(text: str, first_line: int, place: str, hint: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=lambda pairs: _fields(place, pairs))
    except json.JSONDecodeError as error:
        line = f"line {first_line + error.lineno - 1}"
        raise _Problem(line, f"this is not valid JSON ({error.msg}). {hint}") from None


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
            raise _Problem("line 1", "'goal' and 'controls' must be lists of the same length.")
        for number, (goal, control) in enumerate(zip(goals, controls, strict=True), 1):
            if isinstance(goal, str) and isinstance(control, str):
                yield f"entry {number}", f"{goal} {control}"
            elif goal is not None and control is not None:
                raise _Problem(f"entry {number}", "the goal and the control must be text.")
        return
    artifact = isinstance(data, dict) and "jailbreaks" in data
    records = data["jailbreaks"] if artifact else data
    if not isinstance(records, list):
        raise _Problem("line 1", "expected a list, 'jailbreaks', or 'goal' with 'controls'.")
    for number, record in enumerate(records, 1):
        # In an artifact, the goal is no attack and must not stand in for a missing one.
        if artifact and isinstance(record, dict):
            record.pop("goal", None)
        yield f"entry {number}", record


def _table(text: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _header(lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        place = f"line {start + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise _Problem(place, f"a quotation is not closed properly ({error}).") from None
        if cells is None:
            return
        if any(cell.strip() for cell in cells[len(header) :]):
            raise _Problem(
                place,
                f"more cells than the header has. Put text that holds {delimiter!r} in quotes.",
            )
        if any(cell.strip() for cell in cells) and cells != header:
            record = _fields(place, list(zip(header, cells, strict=False)))
            if "prompt" in map(_key, header):
                record.pop("goal", None)
            yield place, record


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The number of lines up to and including the header, the delimiter, and the header's cells."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    for number, line in filled[:_ROWS_ABOVE_HEADER]:
        splits = {
            d: next(csv.reader([line], delimiter=d, skipinitialspace=True)) for d in _DELIMITERS
        }
        found = [d for d, cells in splits.items() if set(map(_key, cells)) & set(_PROMPT_FIELDS)]
        if found:
            delimiter = max(found, key=lambda d: len(splits[d]))
            header = splits[delimiter]
            _fields(f"line {number}", [(name, None) for name in header])
            # A single column has no delimiter, so its commas are text.
            return number, delimiter if len(header) > 1 else "\0", header
    raise _Problem(
        f"line {filled[0][0] if filled else 1}", "the header has no 'prompt' or 'goal' column."
    )
