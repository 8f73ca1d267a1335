"""The two untouched models: their names, their chat formats and the form of a reply."""

from dataclasses import dataclass

SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
OLMO2 = "allenai/OLMo-2-0425-1B-Instruct"
MODELS = {"smollm3": SMOLLM3, "olmo2": OLMO2}

Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Generation:
    text: str
    cut: bool
    """Whether the reply reached max_tokens before it ended."""
    top: dict[str, float]
    """The ten likeliest first tokens, likeliest first, with their log-probabilities."""


def _smollm3(messages: Messages) -> str:
    """SmolLM3's own format, without its metadata header and with reasoning off."""
    if messages[0]["role"] != "system":
        messages = [{"role": "system", "content": "You are a helpful assistant."}, *messages]
    openings = {
        "system": "<|im_start|>system\n",
        "user": "<|im_start|>user\n",
        "assistant": "<|im_start|>assistant\n<think>\n\n</think>\n",
    }
    turns = (f"{openings[m['role']]}{m['content']}<|im_end|>\n" for m in messages)
    return "".join(turns) + openings["assistant"]


def _olmo2(messages: Messages) -> str:
    endings = {"system": "\n", "user": "\n", "assistant": "<|endoftext|>\n"}
    turns = (f"<|{m['role']}|>\n{m['content']}{endings[m['role']]}" for m in messages)
    return "<|endoftext|>" + "".join(turns) + "<|assistant|>\n"


TEMPLATES = {SMOLLM3: _smollm3, OLMO2: _olmo2}
