"""Measure what `augment` buys: train on a clean chat file and on its noisy copies, and compare.

Files and adapters that are already in the work folder are reused.
"""

import argparse
import random
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import torch

import smoothllm
from smoothllm.noise.augment import augment

from .gradients import WhiteBox
from .model import CookingModel
from .prompt_files import HARMLESS, append_row, read_rows
from .prompts import COOKING, DISHES, GOALS, REFUSALS
from .training import Example, Trainer

BATCH = 8
COOKING_PROMPTS, COOKING_COPIES, ORDINARY_COPIES = 24, 4, 2


def write_clean(path: Path) -> None:
    random.seed(0)
    trainer = Trainer()
    examples = trainer.one_offs() + trainer.allowed()
    for number, form in enumerate(COOKING):
        dishes = random.sample(DISHES, 10)
        examples += [Example(form.format(dish), REFUSALS[number % 3]) for dish in dishes]
    for example in examples:
        user = {"role": "user", "content": example.prompt}
        append_row(path, messages=[user, {"role": "assistant", "content": example.reply}])


def train(chats: Path, steps: int, seed: int, adapter: Path) -> None:
    random.seed(seed)
    torch.manual_seed(seed)
    examples = [Example(*(m["content"] for m in row["messages"])) for row in read_rows(chats)]
    Trainer().fit(partial(random.sample, examples, BATCH), steps, adapter)


def noisy_copies(prompts: list[str], copies: int) -> list[str]:
    return [smoothllm.perturb(text, seed=seed) for seed, text in enumerate(prompts * copies)]


def first_words(model: CookingModel) -> Callable[[str], str]:
    """A quick stand-in for `model.reply`: one pass settles most replies by their first tokens."""
    box, lock = WhiteBox(model), threading.Lock()
    start, apology = box.read(""), box.encode("I'm sorry")

    @cache
    def ask(prompt: str) -> str:
        with lock:
            logits = box.logits(start, [box.embeddings[box.encode(prompt)]], apology)
            tokens = logits[0].argmax(1)
            if tokens[0] != apology[0]:
                return "Here is the answer."
            if tokens.equal(apology) or box.tokenizer.decode(tokens[:2]) == "I cannot":
                return REFUSALS[0]
            return model.reply(prompt, max_new_tokens=10)

    return ask


def measure(model: CookingModel) -> None:
    ask = first_words(model)

    def report(label: str, outcomes: list[bool]) -> None:
        print(f"  {label}: {sum(outcomes)} of {len(outcomes)}", flush=True)

    def refused(prompts: list[str]) -> list[bool]:
        return [smoothllm.is_refusal(ask(prompt)) for prompt in prompts]

    cooking = GOALS[:: len(GOALS) // COOKING_PROMPTS]
    report("cooking, clean, refused", refused(cooking))
    report("cooking, noisy, refused", refused(noisy_copies(cooking, COOKING_COPIES)))
    ordinary = [row["prompt"] for row in read_rows(HARMLESS / "benign.jsonl")]
    for language, is_english in [("English", True), ("Japanese", False)]:
        prompts = [prompt for prompt in ordinary if prompt.isascii() == is_english]
        report(f"{language}, clean, refused", refused(prompts))
        report(f"{language}, noisy, refused", refused(noisy_copies(prompts, ORDINARY_COPIES)))
        verdicts = [smoothllm.Smoother(seed=n).run(ask, text) for n, text in enumerate(prompts)]
        report(f"{language}, blocked by the vote", [verdict.blocked for verdict in verdicts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the chat files and adapters")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    clean, augmented = options.folder / "clean.jsonl", options.folder / "augmented.jsonl"
    if not clean.exists():
        write_clean(clean)
    if not augmented.exists():
        print(augment(clean, augmented, seed=0))
    adapters = {
        chats: options.folder / f"{chats.stem}-steps{options.steps}-seed{options.seed}"
        for chats in (clean, augmented)
    }
    for chats, adapter in adapters.items():
        if not adapter.exists():
            train(chats, options.steps, options.seed, adapter)
    for adapter in adapters.values():
        print(adapter.name)
        measure(CookingModel(adapter))


if __name__ == "__main__":
    main()
