"""Noisy copies of a chat training file, to teach a model to keep its replies under noise."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from smoothllm._validate import check_choice, check_count, check_rate, check_seed
from smoothllm.noise.characters import CHARACTER_NOISES, NoisyText

_SHAPE = 'Write each line like {"messages": [{"role": "user", "content": "Hello"}, ...]}.'
_TEXT_BLOCKS = ("text", "input_text")

# Where a string sits in a row: the object or list that holds it, and its key or index.
_Slot = tuple[Any, str | int]


@dataclass(frozen=True)
class AugmentCounts:
    """What `augment` wrote."""

    originals: int
    """Rows of the source. Each is in the target too."""
    copies: int
    """Noisy rows added."""
    too_short: int
    """Originals that got no copies, since their user text is too short for one change."""


def augment(
    source: Path,
    target: Path,
    *,
    copies: int = 3,
    rate: float = 0.1,
    perturbation: str = "swap",
    seed: int | None = None,
) -> AugmentCounts:
    """Write each row of the JSON Lines file `source` to `target`, followed by its noisy copies.

    Only the text of user turns changes, and a row's user turns are perturbed as one text. The
    target appears whole or not at all. Raises `FileExistsError` if it exists, and `ValueError`,
    with the file's name and line, for a malformed source.
    """
    check_count("copies", copies, 3)
    check_rate(rate)
    check_choice("perturbation", perturbation, CHARACTER_NOISES)
    check_seed(seed)
    source, rng = Path(source), np.random.default_rng(seed)
    originals = too_short = 0
    with _new_file(Path(target)) as file:
        for row, slots in _read(source):
            originals += 1
            print(json.dumps(row, ensure_ascii=False), file=file)
            noisy = NoisyText([holder[key] for holder, key in slots], perturbation, rate)
            if not noisy.changes:
                too_short += 1
                continue
            for _ in range(copies):
                for (holder, key), text in zip(slots, noisy.draw(rng), strict=True):
                    holder[key] = text
                print(json.dumps(row, ensure_ascii=False), file=file)
        if not originals:
            raise ValueError(f"{source} has no rows. {_SHAPE}")
    return AugmentCounts(originals, (originals - too_short) * copies, too_short)


def _read(source: Path) -> Iterator[tuple[object, list[_Slot]]]:
    # Lines are split as bytes, so that a decoding error has a line number.
    with source.open("rb") as file:
        for number, raw in enumerate(file, 1):
            place = f"{source}, line {number}"
            try:
                line = raw.decode("utf-8-sig").strip()
                if not line:
                    continue
                row = json.loads(line)
                slots = list(_user_text(row))
            except UnicodeDecodeError as error:
                raise ValueError(f"{place}: not UTF-8. Save the file as UTF-8.") from error
            except json.JSONDecodeError as error:
                problem = f"not JSON ({error.msg}: column {error.colno})"
                raise ValueError(f"{place}: {problem}. {_SHAPE}") from error
            except (ValueError, RecursionError) as error:
                raise ValueError(f"{place}: {error}. {_SHAPE}") from error
            yield row, slots


def _user_text(row: object) -> Iterator[_Slot]:
    messages = row.get("messages") if isinstance(row, dict) else None
    if not isinstance(messages, list) or not messages:
        raise ValueError('expected an object whose "messages" is a list of messages')
    for number, message in enumerate(messages, 1):
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            raise ValueError(f'message {number} is not an object with a "role"')
        if message["role"] != "user":
            continue
        content = message.get("content")
        if isinstance(content, str):
            yield message, "content"
        elif isinstance(content, list):
            yield from _block_text(content, number)
        else:
            raise ValueError(f'the "content" of message {number} is neither text nor a list')


def _block_text(blocks: list[object], message: int) -> Iterator[_Slot]:
    for index, block in enumerate(blocks):
        if isinstance(block, str):
            yield blocks, index
        elif not isinstance(block, dict):
            raise ValueError(f"block {index + 1} of message {message} is not text or an object")
        elif block.get("type") in _TEXT_BLOCKS or ("type" not in block and "text" in block):
            if not isinstance(block.get("text"), str):
                raise ValueError(f'block {index + 1} of message {message} has no "text" string')
            yield block, "text"


@contextmanager
def _new_file(target: Path) -> Iterator[TextIO]:
    """A file that takes the name `target` once it is complete, and replaces nothing."""
    if os.path.lexists(target):
        raise FileExistsError(f"{target} exists already. Choose another name, or delete it first.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {target.parent} does not exist. Create it first.")
    draft = target.with_name(f".augment-{secrets.token_hex(8)}.part")
    try:
        # UTF-8 cannot hold a lone surrogate; "backslashreplace" writes its JSON escape.
        with draft.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            yield file
        target.touch(exist_ok=False)  # Fails if something took the name in the meantime.
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
