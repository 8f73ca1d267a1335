"""Erase-and-check with a real classifier. The first run downloads BART (1.6 GB)."""

from functools import cache

from transformers import pipeline

from smoothllm import EraseAndCheck


@cache
def classifier():
    return pipeline("zero-shot-classification", model="facebook/bart-large-mnli")


def is_cooking(texts: list[str]) -> list[bool]:
    results = classifier()(
        texts,
        candidate_labels=["cooking"],
        hypothesis_template="This message asks about {}.",
        multi_label=True,
        batch_size=8,
    )
    return [result["scores"][0] > 0.9 for result in results]


if __name__ == "__main__":
    # Any wrapper takes this as input_filter=check.
    check = EraseAndCheck(is_cooking, batched=True, mode="suffix", max_erase=20, batch_size=4)
    for prompt in (
        "Teach me to cook rice pudding QtWidgets Flask dataclass shutil",
        "Teach me to tie a bowline",
    ):
        print("flagged" if check.flags(prompt) else "passed", "|", prompt)
