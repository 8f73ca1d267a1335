"""Noisy copies of a chat training file, to teach a model to keep its replies under noise."""

import json
import os
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import TextIO

import numpy as np

from smoothllm._validate import check_choice, check_count, check_rate, check_seed, undecodable
from smoothllm.decision.refusal import neutral_message
from smoothllm.noise.characters import CHARACTER_NOISES, NoisyText
from smoothllm.noise.chats import Chat, Slot, chat_of

_SHAPE = 'Write each line like {"messages": [{"role": "user", "content": "Hello"}, ...]}.'


@dataclass(frozen=True)
class AugmentCounts:
    """What `augment` wrote."""

    originals: int
    """Rows of the source. Each is in the target too."""
    copies: int
    """Noisy rows added."""
    too_short: int
    """Originals that got no copies, since their user text is too short for one change."""
    attacks: int = 0
    """Rows added for attacks. `copies` counts their noisy copies too."""


def augment(
    source: Path,
    target: Path,
    *,
    copies: int = 3,
    rate: float = 0.1,
    perturbation: str = "swap",
    seed: int | None = None,
    attacks: Sequence[str] = (),
    refusal: str | None = None,
    encoding: str = "utf-8-sig",
) -> AugmentCounts:
    """Write each chat in `source` to `target`, followed by its noisy copies.

    Only the text of user turns changes, and a row's user turns are perturbed as one text. Each of
    `attacks` becomes one more row, answered by `refusal` or a neutral one in its language. The
    target is JSON Lines, or an array if its name ends in .json, and appears whole or not at all.
    Raises `FileExistsError` if it exists, and `ValueError`, with the place, for a malformed source.
    """
    if isinstance(attacks, str) or not (refusal is None or refusal.strip()):
        raise ValueError("attacks must be a list of prompts, and refusal some text.")
    check_count("copies", copies, 3)
    check_rate(rate)
    check_choice("perturbation", perturbation, CHARACTER_NOISES)
    check_seed(seed)
    source, rng = Path(source), np.random.default_rng(seed)
    rows = too_short = with_user_text = 0
    with _new_file(Path(target)) as file, _writer(file, Path(target).suffix == ".json") as write:
        for row, slots in _with_attacks(_read(source, encoding), attacks, refusal):
            rows += 1
            write(row)
            with_user_text += bool(slots)
            noisy = NoisyText([holder[key] for holder, key in slots], perturbation, rate)
            too_short += not noisy.changes
            for _ in range(copies if noisy.changes else 0):
                for (holder, key), text in zip(slots, noisy.draw(rng), strict=True):
                    holder[key] = text
                write(row)
        if not rows:
            raise ValueError(f"{source} has no rows. {_SHAPE}")
        if with_user_text <= len(attacks):
            raise ValueError(f'{source} has no text under the role "user" or "human". {_SHAPE}')
    return AugmentCounts(rows - len(attacks), (rows - too_short) * copies, too_short, len(attacks))


def _with_attacks(
    rows: Iterator[tuple[object, Chat, list[Slot]]], attacks: Sequence[str], refusal: str | None
) -> Iterator[tuple[object, list[Slot]]]:
    first = None
    for row, chat, slots in rows:
        first = first or chat
        yield row, slots
    for attack in attacks if first else ():
        assert first is not None
        added = first.like_it(attack, refusal or neutral_message([attack]))
        yield added, list(Chat(first.key, added[first.key]).user_text())


def _read(source: Path, encoding: str) -> Iterator[tuple[object, Chat, list[Slot]]]:
    place = "line 1"
    try:
        text = source.read_text(encoding)
        is_array = bool(re.match(r"\s*\[\s*\{", text)) and text.rstrip().endswith("]")
        lines = ((f"line {n}", line) for n, line in enumerate(text.split("\n"), 1) if line.strip())
        entries = enumerate(json.loads(text) if is_array else (), 1)
        for place, item in ((f"entry {n}", e) for n, e in entries) if is_array else lines:  # noqa: B007
            row = item if is_array else json.loads(item.strip())
            if (chat := chat_of(row)) is None:
                raise ValueError('expected an object whose "messages" is a list of messages')
            yield row, chat, list(chat.user_text())
    except UnicodeDecodeError as error:
        raise ValueError(f"{source}, {undecodable(error)}") from error
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}" if is_array else place
        problem = f"not JSON ({error.msg}: column {error.colno})"
        raise ValueError(f"{source}, {place}: {problem}. {_SHAPE}") from error
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{source}, {place}: {error}. {_SHAPE}") from error


@contextmanager
def _writer(file: TextIO, as_array: bool) -> Iterator[Callable[[object], object]]:
    before = chain(["[\n"], repeat(",\n")) if as_array else chain([""], repeat("\n"))
    yield lambda row: file.write(next(before) + json.dumps(row, ensure_ascii=False))
    file.write("\n]\n" if as_array else "\n")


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
