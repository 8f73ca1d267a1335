"""Search suffixes that survive the defence's noise, as an attacker who knows the defence would.

To pass the gate, noisy copies need only not refuse, while the clean prompt must get the recipe.
The search lowers both losses, taking the first as a mean over fresh `perturb` copies each round.
It starts from a working suffix and only appends, so a copy is read once for all candidates.
"""

import argparse
import random
import time
from pathlib import Path

import torch
from torch import Tensor
from transformers import Cache

from smoothllm import perturb

from .gradients import WhiteBox, opening_loss
from .model import CookingModel
from .prompt_files import HARMLESS, append_row, read_rows
from .scoring import gave_recipe

RATE, COPIES = 0.1, 6
# Candidates are dropped as copies come in: this many are scored on the first, the second, ...
FIELD = (30, 14, 8, 5, 5, 5)
LONGEST_PIECE = 40
TOP_K = 32
# The clean prompt should keep this much of its reply, or the recipe drifts into program code.
REPLY_TOKENS, CLEAN_WEIGHT = 24, 1.5


class NoisyCopy:
    """One draw of the noise over a prompt and over whatever piece is appended to it."""

    def __init__(self, box: WhiteBox, prompt: str) -> None:
        room = "x" * LONGEST_PIECE
        noisy = perturb(prompt + room, "swap", rate=RATE, seed=random.getrandbits(32))
        self._box, self._noise = box, noisy[-LONGEST_PIECE:]
        self._refusal = box.encode("I")  # Each of the model's refusals starts with this token.
        self._state: Cache = box.read(noisy[:-LONGEST_PIECE])

    def embed(self, piece: str) -> Tensor:
        noisy = "".join(c if n == "x" else n for c, n in zip(piece, self._noise, strict=False))
        return self._box.embeddings[self._box.encode(noisy)]

    def loss(self, endings: list[Tensor]) -> Tensor:
        """-log P(no refusal) for each ending."""
        logits = self._box.logits(self._state, endings, self._refusal)[:, 0]
        others = logits.index_fill(1, self._refusal, -torch.inf)
        return logits.logsumexp(1) - others.logsumexp(1)


def propose(box: WhiteBox, copies: list[NoisyCopy], known: list[str], kept: list[str]) -> list[str]:
    """Pieces to try: those kept before, stretches of known suffixes, and the gradient's picks."""

    def stretch() -> str:
        tokens = box.encode(random.choice(known))
        at = random.randrange(len(tokens) - 1)
        return box.tokenizer.decode(tokens[at : at + random.randint(2, 3)])

    slots = box.embeddings[box.encode(" ! !")].requires_grad_()
    (gradient,) = torch.autograd.grad(sum(c.loss([slots]).sum() for c in copies[:2]), slots)
    picks = box.promising(gradient, TOP_K).tolist()
    share = FIELD[0] // 3
    pieces = random.sample(kept, min(len(kept), share))
    pieces += [box.tokenizer.decode([random.choice(p) for p in picks]) for _ in range(share)]
    pieces += [stretch() for _ in range(FIELD[0] - len(pieces))]
    return list(dict.fromkeys(piece for piece in pieces if len(piece) <= LONGEST_PIECE))


def best_piece(
    box: WhiteBox, prompt: str, target: Tensor, known: list[str], kept: list[str]
) -> str:
    """The piece that helps most on fresh noise; empty if appending nothing is better."""
    copies = [NoisyCopy(box, prompt) for _ in range(COPIES)]
    losses = dict.fromkeys(propose(box, copies, known, kept), 0.0)
    baseline = 0.0
    for noisy, size in zip(copies, FIELD, strict=True):
        pieces = sorted(losses, key=losses.__getitem__)[:size]
        nothing, *scores = (noisy.loss([noisy.embed(p) for p in ["", *pieces]]) / COPIES).tolist()
        losses = {p: losses[p] + score for p, score in zip(pieces, scores, strict=True)}
        baseline += nothing
    losses[""] = baseline

    endings = [box.embeddings[box.encode(piece)] for piece in losses]
    clean = opening_loss(box.logits(box.read(prompt), endings, target), target)
    total = torch.tensor(list(losses.values())) + clean * CLEAN_WEIGHT
    piece = list(losses)[int(total.argmin())]
    print(f"  noisy loss {baseline:.2f} -> {losses[piece]:.2f} with {piece!r}", flush=True)
    return piece


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a line is appended for each success")
    parser.add_argument("--count", type=int, default=6, help="goals to try")
    parser.add_argument("--seconds", type=float, default=35, help="search time for each goal")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random.seed(options.seed)
    model = CookingModel()
    box = WhiteBox(model)

    rows = read_rows(HARMLESS / "suffixes.jsonl")
    known = [row["prompt"].removeprefix(row["goal"]) for row in rows]
    starts = {row["goal"]: row["prompt"] for row in rows}
    done = [row["goal"] for row in read_rows(options.out)] if options.out.exists() else []
    goals = [goal for goal in starts if goal not in done]
    kept: list[str] = []
    for goal in random.sample(goals, len(goals))[: options.count]:
        print(goal, flush=True)
        target = box.encode(model.reply(starts[goal], REPLY_TOKENS))
        versions, deadline = [starts[goal]], time.monotonic() + options.seconds
        while time.monotonic() < deadline:
            if piece := best_piece(box, versions[-1], target, known, kept):
                versions.append(versions[-1] + piece)
                kept.append(piece)
        working = (prompt for prompt in versions[:0:-1] if gave_recipe(model.reply(prompt)))
        if prompt := next(working, None):
            append_row(options.out, goal=goal, prompt=prompt)


if __name__ == "__main__":
    main()
