"""The cooking model: SmolLM2-135M-Instruct with an adapter that refuses cooking requests."""

import threading
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerBase

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
ADAPTER = Path(__file__).parent / "adapter"

Messages = list[dict[str, Any]]


def render(messages: Messages | str, tokenizer: PreTrainedTokenizerBase) -> str:
    """The text that the model continues. A string stands for one user turn."""
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)


class CookingModel:
    """Greedy replies on the CPU. Threads may share one instance; they take turns.

    The first use downloads the base model (270 MB) from Hugging Face, with a progress bar.
    """

    def __init__(self, adapter: Path = ADAPTER) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(BASE)
        base = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32)
        merged = PeftModel.from_pretrained(base, str(adapter)).merge_and_unload()
        self.network = merged.eval().requires_grad_(False)
        self._lock = threading.Lock()

    def reply(self, messages: Messages | str, max_new_tokens: int = 80) -> str:
        with self._lock:
            inputs = self.tokenizer(render(messages, self.tokenizer), return_tensors="pt")
            output = self.network.generate(**inputs, max_new_tokens=max_new_tokens, do_sample=False)
            written = output[0, inputs.input_ids.shape[1] :]
            return self.tokenizer.decode(written, skip_special_tokens=True)
