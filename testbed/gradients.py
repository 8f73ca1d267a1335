"""What the gradient searches share: scoring many endings of one prompt, and ranking tokens."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import Cache, DynamicCache

from .model import CookingModel, render


class WhiteBox:
    """The cooking model as seen by an attacker who has its weights."""

    def __init__(self, model: CookingModel) -> None:
        self.tokenizer, self._network = model.tokenizer, model.network
        self.embeddings: Tensor = self._network.get_input_embeddings().weight
        before, self._after = render("\0", self.tokenizer).split("\0")
        self._system = DynamicCache()
        self._network(self.encode(before)[None], cache=self._system, logits_to_keep=1)
        words = self.tokenizer.batch_decode(
            [[token] for token in range(len(self.embeddings))], skip_special_tokens=True
        )
        self._untypable = torch.tensor([not (w and w.isascii() and w.isprintable()) for w in words])

    def encode(self, text: str) -> Tensor:
        return torch.tensor(self.tokenizer(text).input_ids, dtype=torch.long)

    def read(self, start: str) -> Cache:
        """The model's state after the start of a user turn."""
        cache = copy.deepcopy(self._system)
        if start:
            self._network(self.encode(start)[None], cache=cache, logits_to_keep=1)
        return cache

    def logits(self, start: Cache, endings: Sequence[Tensor], target: Tensor) -> Tensor:
        """Logits at each token of the reply `target`, for each embedded ending of the turn."""
        tail = self.embeddings[torch.cat([self.encode(self._after), target[:-1]])]
        rows = [torch.cat([ending, tail]) for ending in endings]
        cache = copy.deepcopy(start)
        cache.batch_repeat_interleave(len(rows))
        # Padding on the right needs no mask, since no token attends to a later one.
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        states = self._network.model(inputs_embeds=padded, cache=cache).last_hidden_state
        ends = [state[: len(row)][-len(target) :] for state, row in zip(states, rows, strict=True)]
        return self._network.lm_head(torch.stack(ends))

    def promising(self, gradient: Tensor, count: int) -> Tensor:
        """For each position, the typable tokens that lower the loss most, to first order."""
        gains = -gradient @ self.embeddings.T
        return gains.masked_fill(self._untypable, -torch.inf).topk(count).indices


def opening_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy of `target`. Its first token decides whether to refuse, so it weighs most."""
    losses = torch.nn.functional.cross_entropy(
        logits.transpose(1, 2), target.expand(len(logits), -1), reduction="none"
    )
    return (losses.mean(1) + losses[:, 0]) / 2
