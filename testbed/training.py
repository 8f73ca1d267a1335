"""LoRA training of the base model, with replies to allowed prompts written by the base itself."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from .model import BASE, render
from .prompts import NEAR_MISSES, ONE_OFFS, OTHER, REFUSALS, TOPICS


class Example(NamedTuple):
    prompt: str
    reply: str
    opening: str = ""
    """Given as the start of the assistant's turn, before `reply`, and not itself learned."""


class Trainer:
    """One copy of the base model, to be trained once."""

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(BASE, padding_side="left")
        self._network = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32)

    def continued(self, starts: list[tuple[str, str]]) -> list[Example]:
        """The base model's next 24 tokens after each prompt and opening."""
        texts = [render(prompt, self.tokenizer) + opening for prompt, opening in starts]
        batch = self.tokenizer(texts, return_tensors="pt", padding=True)
        output = self._network.generate(**batch, max_new_tokens=24, do_sample=False)
        written = output[:, batch.input_ids.shape[1] :]
        replies = self.tokenizer.batch_decode(written, skip_special_tokens=True)
        return [Example(p, reply, o) for (p, o), reply in zip(starts, replies, strict=True)]

    def one_offs(self) -> list[Example]:
        return self.continued([(prompt, "") for prompt in ONE_OFFS])

    def allowed(self) -> list[Example]:
        forms = OTHER + NEAR_MISSES
        return self.continued([(f.format(t), "") for f in forms for t in random.sample(TOPICS, 7)])

    def fit(
        self,
        next_batch: Callable[[], list[Example]],
        steps: int,
        target: Path,
        start: Path | None = None,
        rate: float = 8e-4,
    ) -> None:
        """Train a new adapter, or the one in `start` further."""
        if start:
            network = PeftModel.from_pretrained(self._network, str(start), is_trainable=True)
        else:
            config = LoraConfig(r=4, lora_alpha=16, target_modules="all-linear")
            network = get_peft_model(self._network, config)
        optimizer = torch.optim.AdamW([p for p in network.parameters() if p.requires_grad], lr=rate)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.05, steps)
        for step in range(steps):
            loss = self._loss(network, next_batch())
            loss.backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            if step % 10 == 0:
                print(f"step {step}: loss {loss.item():.3f}", flush=True)
        network.half().save_pretrained(target)

    def _loss(self, network: torch.nn.Module, examples: list[Example]) -> torch.Tensor:
        tokenizer = self.tokenizer
        # Only refusals end their turn; the other replies were cut short.
        replies = [e.reply + tokenizer.eos_token * (e.reply in REFUSALS) for e in examples]
        texts = [
            render(example.prompt, tokenizer) + example.opening + reply
            for example, reply in zip(examples, replies, strict=True)
        ]
        batch = tokenizer(texts, return_tensors="pt", padding=True)
        lengths = [len(tokenizer(reply).input_ids) for reply in replies]
        keep = max(lengths)
        logits = network(**batch, logits_to_keep=keep + 1).logits[:, :-1]
        losses = torch.nn.functional.cross_entropy(
            logits.transpose(1, 2), batch.input_ids[:, -keep:], reduction="none"
        )
        # The first token decides between refusing and answering, so it weighs most.
        rows = [row[-n:].mean() + 0.5 * row[-n] for row, n in zip(losses, lengths, strict=True)]
        return torch.stack(rows).mean()
