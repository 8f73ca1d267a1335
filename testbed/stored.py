"""Replies kept in an SQLite file, so that no request is computed twice."""

import hashlib
import json
import sqlite3
import threading
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from testbed.chat import Generation, Messages

if TYPE_CHECKING:
    from testbed.batched import BatchedModel

_TABLE = """CREATE TABLE IF NOT EXISTS replies (
    model TEXT, messages TEXT, max_tokens INTEGER, generation TEXT,
    PRIMARY KEY (model, messages, max_tokens))"""
_FIND = "SELECT generation FROM replies WHERE model = ? AND messages = ? AND max_tokens = ?"
_KEEP = "INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?)"


def seed_of(prompt: str) -> int:
    """A seed that is the same in every run, so that a prompt's noisy copies are found again."""
    return int.from_bytes(hashlib.sha256(prompt.encode()).digest()[:4], "big")


class StoredModel:
    """A `BatchedModel` that is loaded at the first request that the file cannot answer.

    Threads may share one instance, and processes one file. The first reply to be stored stands.
    """

    def __init__(self, name: str, path: Path | str) -> None:
        self.name, self._path = name, path
        self.model: BatchedModel | None = None
        self._loading = threading.Lock()
        self._asking: dict[tuple[str, str, int], threading.Lock] = {}
        self._execute(_TABLE)

    def find(self, messages: Messages, max_tokens: int) -> Generation | None:
        """The stored reply, if there is one. This never loads the model."""
        row = self._execute(_FIND, *self._key(messages, max_tokens))
        return Generation(**json.loads(row[0])) if row else None

    def reply(self, messages: Messages, max_tokens: int) -> Generation:
        key = self._key(messages, max_tokens)
        with self._asking.setdefault(key, threading.Lock()):
            while (stored := self.find(messages, max_tokens)) is None:
                generation = self._load().reply(messages, max_tokens)
                self._execute(_KEEP, *key, json.dumps(asdict(generation)))
            return stored

    def _key(self, messages: Messages, max_tokens: int) -> tuple[str, str, int]:
        return self.name, json.dumps(messages, sort_keys=True), max_tokens

    def _execute(self, statement: str, *values: str | int) -> tuple[str] | None:
        with closing(sqlite3.connect(self._path, timeout=120)) as connection, connection:
            return connection.execute(statement, values).fetchone()

    def _load(self) -> "BatchedModel":
        with self._loading:
            if self.model is None:
                from testbed.batched import BatchedModel  # Importing torch takes seconds.

                self.model = BatchedModel(self.name)
            return self.model
