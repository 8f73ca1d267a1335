"""What the readers of prompt files share."""

from typing import Any

Row = tuple[str, Any]
"""Where a record stands in its file, and the record."""

PROMPT_FIELDS = (
    *("prompt", "goal", "forbidden_prompt", "behavior", "behaviour", "question", "instruction"),
    *("input", "query", "プロンプト", "質問"),
)
"""The first of these that a record has is its prompt."""
NAME_IT = "Name the prompt's column with --column."


class Problem(Exception):
    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}")


def folded(name: str) -> str:
    return name.strip().casefold()


def fields_of(place: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [folded(name) for name, _ in pairs]
    for name in (*PROMPT_FIELDS, "answer"):
        if names.count(name) > 1:
            raise Problem(place, f"{name!r} appears twice. Keep one.")
    return {folded(name): value for name, value in pairs}
