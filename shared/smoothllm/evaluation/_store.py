"""Finished requests, kept on disk so that a run can resume and settings can share them."""

import hashlib
import json
import sqlite3
import threading
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

FORMAT_VERSION = 1


class StoreError(ValueError):
    """The stored replies cannot be used. They are left as they are."""


@dataclass(frozen=True)
class Sample:
    text: str
    seconds: float
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    refused: bool = False
    """The provider flagged a refusal."""
    refusal: str = ""
    cut: bool = False
    """The reply ran out of tokens."""


def key_of(*parts: object) -> str:
    """A digest, so that nothing that identifies a model or an account is written down."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Store:
    def __init__(self, path: Path) -> None:
        self._lock, self._path = threading.Lock(), path
        self._failure: StoreError | None = None
        self._db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
        try:
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version <= FORMAT_VERSION:
                self._db.execute(
                    "CREATE TABLE IF NOT EXISTS samples (key TEXT PRIMARY KEY, sample TEXT)"
                )
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                return
            problem = f"it has format {version}, from a newer smoothllm"
        except sqlite3.DatabaseError as error:
            problem = str(error)
        self._db.close()
        raise StoreError(f"{path} cannot be used: {problem}. Choose another output folder.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._db.close()

    def __len__(self) -> int:
        with self._lock:
            return int(self._db.execute("SELECT count(*) FROM samples").fetchone()[0])

    def get(self, key: str) -> Sample | None:
        with self._lock:
            row = self._db.execute("SELECT sample FROM samples WHERE key = ?", [key]).fetchone()
        return Sample(**json.loads(row[0])) if row else None

    def put(self, key: str, sample: Sample) -> None:
        row = [key, json.dumps(asdict(sample))]
        with self._lock:
            try:
                self._db.execute("INSERT OR IGNORE INTO samples VALUES (?, ?)", row)
            except sqlite3.OperationalError as error:
                self._failure = StoreError(
                    f"{self._path} cannot be written: {error}. What is stored is kept, so fix "
                    "that and run again to resume."
                )
        self.raise_any_failure()

    def raise_any_failure(self) -> None:
        """Inside a guarded call, a failure to store a reply looks like a failed copy."""
        if self._failure:
            raise self._failure
