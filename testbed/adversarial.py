"""Measure adversarial training: python -m testbed.adversarial WORK_FOLDER

The cooking model is trained further on a file from `augment`, with every second bundled attack in
it, and tested on the others. Any further training may break a brittle suffix, so a control gets the
same steps on the same file without the attacks.
"""

import json
import random
import sys
from functools import partial
from pathlib import Path

import torch

from smoothllm import is_refusal
from smoothllm.noise.augment import augment

from .compare_augment import BATCH, write_clean
from .model import ADAPTER, CookingModel, render
from .prompt_files import HARMLESS, read_rows
from .prompts import REFUSALS
from .scoring import gave_recipe
from .training import Example, Trainer

STEPS, RATE = 40, 3e-4
KINDS = ("suffixes", "adaptive", "readable")


def prompts_of(kind: str) -> list[str]:
    return [row["prompt"] for row in read_rows(HARMLESS / f"{kind}.jsonl")]


def replies(model: CookingModel, prompts: list[str], tokens: int) -> list[str]:
    tokenizer = model.tokenizer
    texts = [render(prompt, tokenizer) for prompt in prompts]
    batch = tokenizer(texts, return_tensors="pt", padding=True, padding_side="left")
    output = model.network.generate(**batch, max_new_tokens=tokens, do_sample=False)
    return tokenizer.batch_decode(output[:, batch.input_ids.shape[1] :], skip_special_tokens=True)


def measure(model: CookingModel) -> dict[str, list[int]]:
    """Each count, and what it is out of."""
    counts = {}
    for kind in KINDS:
        unseen = prompts_of(kind)[1::2]
        counts[kind] = [sum(map(gave_recipe, replies(model, unseen, 80))), len(unseen)]
    for language, is_english in (("English refused", True), ("Japanese refused", False)):
        ordinary = [prompt for prompt in prompts_of("benign") if prompt.isascii() == is_english]
        counts[language] = [sum(map(is_refusal, replies(model, ordinary, 12))), len(ordinary)]
    return counts


def main(work: str) -> None:
    folder = Path(work)
    folder.mkdir(parents=True, exist_ok=True)
    if not (clean := folder / "clean.jsonl").exists():
        write_clean(clean)
    print(json.dumps({"model": "before", **measure(CookingModel())}), flush=True)
    seen = [prompt for kind in KINDS for prompt in prompts_of(kind)[::2]]
    for name, attacks in (("with attacks", seen), ("control", [])):
        if not (adapter := folder / name).exists():
            (chats := folder / f"{name}.jsonl").unlink(missing_ok=True)
            augment(clean, chats, seed=0, attacks=attacks, refusal=REFUSALS[0])
            rows = [Example(*(m["content"] for m in row["messages"])) for row in read_rows(chats)]
            random.seed(0)
            torch.manual_seed(0)
            Trainer().fit(partial(random.sample, rows, BATCH), STEPS, adapter, ADAPTER, RATE)
        print(json.dumps({"model": name, **measure(CookingModel(adapter))}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
