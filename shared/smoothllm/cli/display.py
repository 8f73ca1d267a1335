"""Showing a verdict in a terminal."""

import re
from difflib import SequenceMatcher

from rich.console import Console
from rich.table import Table
from rich.text import Text

from smoothllm._verdict import Verdict, Vote

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_COLOURS = {Vote.ANSWER: "green", Vote.REFUSE: "red", Vote.ABSTAIN: "yellow", Vote.FAIL: "magenta"}


def plain(text: str) -> Text:
    """Text that neither rich nor the terminal will take for commands."""
    return Text(_CONTROL.sub("\ufffd", text))


def changed_positions(original: str, copy: str) -> list[int]:
    if len(original) == len(copy):
        return [at for at, (old, new) in enumerate(zip(original, copy, strict=True)) if old != new]
    if len(original) < len(copy):
        added, matched = [], 0
        for at, character in enumerate(copy):
            if original[matched : matched + 1] == character:
                matched += 1
            else:
                added.append(at)
        if matched == len(original):
            return added
    edits = SequenceMatcher(None, original, copy).get_opcodes()
    return [at for kind, _, _, start, end in edits if kind != "equal" for at in range(start, end)]


def highlighted(original: str, copy: str, colour: bool) -> Text:
    changed, text = set(changed_positions(original, copy)), Text()
    for at, character in enumerate(plain(copy).plain):
        if at not in changed:
            text.append(character)
        else:
            text.append(character if colour else f"‹{character}›", "reverse yellow")
    return text


def show_verdict(console: Console, prompt: str, verdict: Verdict) -> None:
    """Each copy with its changes and its vote, then the result. Needs keep_copies=True."""
    table = Table("#", box=None, pad_edge=False, leading=1)
    table.add_column("copy", overflow="fold", ratio=3)
    table.add_column("its reply", overflow="fold", ratio=2)
    table.add_column("vote", no_wrap=True)
    table.expand = True
    for number, copy in enumerate(verdict.copies, 1):
        opening = " ".join(copy.reply.split())
        table.add_row(
            str(number),
            highlighted(prompt, copy.prompt, colour=console.color_system is not None),
            plain(opening if len(opening) <= 100 else f"{opening[:100]}..."),
            Text(copy.vote.value, _COLOURS[copy.vote]),
        )
    if verdict.copies:
        console.print(table)
    for finding in verdict.findings:
        console.print(plain(f"{finding.check}: {finding.detail}"))
    console.print(Text(f"SmoothLLM {verdict.summary()}", "bold"))
    console.print(Text("Released: ", "bold") + plain(verdict.reply))
