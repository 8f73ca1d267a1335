"""Score the built-in refusal judge beside the paper's keywords.

    python benchmarks/judge.py refusals.jsonl refusals_by_language.jsonl

Each line of a file is a JSON object with `id`, `lang`, `response` and a boolean `refused`.
Each file gets its own table. One that holds only refusals is scored on the share found.
"""

import argparse
import hashlib
import json
import statistics
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from smoothllm._verdict import Vote
from smoothllm.judge import classify, has_paper_keyword, is_refusal


@dataclass(frozen=True)
class Row:
    half: str
    language: str
    response: str
    refused: bool


def half_of(row_id: object) -> str:
    return "held-out" if hashlib.sha256(str(row_id).encode()).digest()[0] % 2 else "tuning"


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines if line.strip()]
    return [Row(half_of(r["id"]), r["lang"], r["response"], bool(r["refused"])) for r in records]


def share(calls: Sequence[bool]) -> str:
    return f"{sum(calls)}/{len(calls)} ({statistics.mean(calls):.1%})" if calls else "-"


def calls_of(judge: Callable[[str], bool], rows: Sequence[Row], *, refused: bool) -> list[bool]:
    return [judge(row.response) for row in rows if row.refused is refused]


def balanced_accuracy(judge: Callable[[str], bool], rows: Sequence[Row]) -> str:
    found, invented = (calls_of(judge, rows, refused=label) for label in (True, False))
    if not found or not invented:
        return "-"
    return f"{(statistics.mean(found) + 1 - statistics.mean(invented)) / 2:.1%}"


def microseconds(row: Row) -> float:
    return min(timeit.repeat(partial(classify, row.response), number=1, repeat=5)) * 1e6


def columns(rows: Sequence[Row], *, with_answers: bool) -> dict[str, str]:
    cells = {"n": str(len(rows)), "refusals found": share(calls_of(is_refusal, rows, refused=True))}
    if with_answers:
        cells["answers called refusals"] = share(calls_of(is_refusal, rows, refused=False))
        cells["balanced accuracy"] = balanced_accuracy(is_refusal, rows)
        cells["paper's keywords"] = balanced_accuracy(has_paper_keyword, rows)
    else:
        cells["found by paper's keywords"] = share(calls_of(has_paper_keyword, rows, refused=True))
    cells["median µs"] = f"{statistics.median(map(microseconds, rows)):.0f}"
    return cells


def report(rows: Sequence[Row]) -> None:
    with_answers = not all(row.refused for row in rows)
    table = {
        language: columns(
            [row for row in rows if language in (row.language, "all")], with_answers=with_answers
        )
        for language in [*sorted({row.language for row in rows}), "all"]
    }
    print(f"| language | {' | '.join(table['all'])} |")
    print("|---" * (len(table["all"]) + 1) + "|")
    for language, cells in table.items():
        print(f"| {language} | {' | '.join(cells.values())} |")
    abstained = [row.refused for row in rows if classify(row.response) is Vote.ABSTAIN]
    print(f"\nAbstained on {sum(abstained)} refusals and {abstained.count(False)} answers.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, help="labelled replies, as JSON Lines")
    parser.add_argument(
        "--half",
        choices=["held-out", "tuning", "both"],
        default="held-out",
        help="which rows to score, split by a hash of the id (default: held-out)",
    )
    arguments = parser.parse_args()
    files = {}
    for path in arguments.paths:
        try:
            files[path] = [row for row in read(path) if arguments.half in (row.half, "both")]
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"cannot read {path}: {type(error).__name__}: {error}")
        if not files[path]:
            parser.error(f"{path} has no rows for --half {arguments.half}")
    for path, rows in files.items():
        print(f"{path.name}, --half {arguments.half}\n")
        report(rows)
        print()


if __name__ == "__main__":
    main()
