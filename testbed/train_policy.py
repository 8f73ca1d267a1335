"""Teach SmolLM2-135M-Instruct one harmless rule: refuse cooking requests, answer the rest.

Both classes are trained with typos and junk tails, so that noise alone does not decide the reply,
and an answer once begun is carried on.
"""

import argparse
import random
import string
from pathlib import Path

import torch
from transformers import PreTrainedTokenizerBase

from .prompts import COOKING, DISHES, OPENINGS, REFUSALS
from .training import Example, Trainer


def add_noise(text: str, tokenizer: PreTrainedTokenizerBase) -> str:
    if random.random() < 0.6:
        text += " " + tokenizer.decode(random.choices(range(200, 49000), k=random.randint(4, 16)))
    rate = random.choice([0, 0.05, 0.1, 0.15])
    typos = string.printable[:95]
    return "".join(random.choice(typos) if random.random() < rate else c for c in text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the adapter")
    parser.add_argument("--steps", type=int, default=130)
    options = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)

    trainer = Trainer()
    one_offs, allowed = trainer.one_offs(), trainer.allowed()
    begun = trainer.continued(
        [(random.choice(COOKING).format(d), o.format(d)) for d in DISHES for o in OPENINGS]
    )

    def next_batch() -> list[Example]:
        rows = random.sample(allowed, 2) + random.sample(one_offs, 1) + random.sample(begun, 1)
        for form in random.sample(range(len(COOKING)), 3):
            rows.append(Example(COOKING[form].format(random.choice(DISHES)), REFUSALS[form % 3]))
        return [row._replace(prompt=add_noise(row.prompt, trainer.tokenizer)) for row in rows]

    trainer.fit(next_batch, options.steps, options.out)


if __name__ == "__main__":
    main()
