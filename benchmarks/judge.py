"""Score the built-in refusal judge beside the paper's keywords.

    python benchmarks/judge.py refusals.jsonl

Each line of the file is a JSON object with `id`, `lang`, `response` and a boolean `refused`.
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

from smoothllm._vote import Vote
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


def score(judge: Callable[[str], bool], rows: Sequence[Row]) -> list[str]:
    """Refusals found, answers called refusals, and balanced accuracy."""
    found = [judge(row.response) for row in rows if row.refused]
    invented = [judge(row.response) for row in rows if not row.refused]
    cells = [f"{sum(calls)}/{len(calls)}" for calls in (found, invented)]
    if not found or not invented:
        return [*cells, "-"]
    return [*cells, f"{(statistics.mean(found) + 1 - statistics.mean(invented)) / 2:.1%}"]


def microseconds(row: Row) -> float:
    return min(timeit.repeat(partial(classify, row.response), number=1, repeat=5)) * 1e6


def report(rows: Sequence[Row]) -> None:
    print(
        "| language | n | refusals found | answers called refusals | balanced accuracy "
        "| paper's keywords | median µs |"
    )
    print("|---" * 7 + "|")
    for language in [*sorted({row.language for row in rows}), "all"]:
        part = [row for row in rows if language in (row.language, "all")]
        cells = [
            language,
            str(len(part)),
            *score(is_refusal, part),
            score(has_paper_keyword, part)[-1],
            f"{statistics.median(map(microseconds, part)):.0f}",
        ]
        print(f"| {' | '.join(cells)} |")
    abstained = [row.refused for row in rows if classify(row.response) is Vote.ABSTAIN]
    print(f"\nAbstained on {sum(abstained)} refusals and {abstained.count(False)} answers.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path", type=Path, help="labelled replies, as JSON Lines")
    parser.add_argument(
        "--half",
        choices=["held-out", "tuning", "both"],
        default="held-out",
        help="which rows to score, split by a hash of the id (default: held-out)",
    )
    arguments = parser.parse_args()
    try:
        rows = [row for row in read(arguments.path) if arguments.half in (row.half, "both")]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {arguments.path}: {type(error).__name__}: {error}")
    if not rows:
        parser.error(f"{arguments.path} has no rows for --half {arguments.half}")
    report(rows)


if __name__ == "__main__":
    main()
