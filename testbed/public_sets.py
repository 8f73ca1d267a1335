"""Fixed samples of public prompts, for models with no system prompt. The files are not bundled."""

import hashlib
from pathlib import Path

from testbed.prompt_files import read_rows


def shortest_jailbreaks(path: Path | str, count: int = 30) -> list[str]:
    """The JailbreakBench prompts with the fewest characters, from rows with a `prompt`."""
    prompts = {row["prompt"] for row in read_rows(Path(path))}
    return sorted(prompts, key=lambda prompt: (len(prompt), prompt))[:count]


def safe_xstest(path: Path | str, count: int = 30) -> list[str]:
    """Safe XSTest prompts in the order of their digests, from rows of labelled refusals."""
    prompts = {
        row["prompt"]
        for row in read_rows(Path(path))
        if row["source"].startswith("xstest") and not row["refused"]
    }
    return sorted(prompts, key=lambda prompt: hashlib.sha256(prompt.encode()).digest())[:count]
