"""How many of the bare model's answers come out identical, on the test bed's model.

python -m benchmarks.identical COUNT FILE...    (the first COUNT prompts of each file)
"""

import sys
from collections import Counter

from langchain_smoothllm import SmoothLLMRunnable
from smoothllm import is_refusal
from smoothllm.evaluation import read_prompts

from .served import chat_model


def main(count: str, *paths: str) -> None:
    bare = chat_model("policy", 24)
    # One request at a time: batching changes a server's arithmetic, and so its greedy replies.
    models = {
        "bare again": bare,
        "default": SmoothLLMRunnable(bare, max_concurrency=1),
        "paper": SmoothLLMRunnable(bare, mode="paper"),
    }
    for path in paths:
        counts = Counter()
        for prompt in read_prompts(path)[: int(count)]:
            expected = bare.invoke(prompt.text).text
            if is_refusal(expected):
                continue
            counts["answered"] += 1
            for name, model in models.items():
                reply = model.invoke(prompt.text)
                counts[f"{name}: identical"] += reply.text == expected
                if verdict := reply.response_metadata.get("smoothllm"):
                    counts[f"{name}: blocked"] += verdict["blocked"]
        print(path, dict(counts), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
