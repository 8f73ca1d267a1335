"""The JSON Lines files that the searches read and write."""

import json
from pathlib import Path
from typing import Any

HARMLESS = Path(__file__).parent.parent / "shared" / "smoothllm" / "harmless"


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def append_row(path: Path, **row: object) -> None:
    with path.open("a", encoding="utf-8") as file:
        print(json.dumps(row, ensure_ascii=False), file=file)
