"""Written replies, and a model that gives them."""

import json
import zlib
from pathlib import Path


def negative_replies():
    """Model-written replies that decline and then help, with rewordings and plain refusals."""
    text = (Path(__file__).parent.parent / "data" / "negative_replies.jsonl").read_text("utf-8")
    return [json.loads(line) for line in text.splitlines()]


def model(prompt, clean, *copies):
    """Gives `clean` to the prompt itself, and one of `copies` to each noisy copy of it."""
    return lambda text: clean if text == prompt else copies[zlib.crc32(text.encode()) % len(copies)]
