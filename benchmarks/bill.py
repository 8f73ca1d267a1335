"""The whole bill for a 30-turn chat, with a prompt cache: python -m benchmarks.bill

The scripted provider charges 1 for an input token, 0.1 for one in a run of opening messages that
the same model has seen before, and 5 for an output token. The cheap model costs a tenth of that.
"""

from itertools import accumulate

from llama_index.core.utils import get_tokenizer

from langchain_smoothllm import SmoothLLMRunnable
from tests.support import clients
from tests.support.reviewer import is_question, review
from tests.support.server import Server
from tests.support.wire import Reply, pieces

from .cost import prose

TURNS = 30
PRICES = {"scripted": 1, "cheap": 0.1}
SYSTEM = "You are a helpful assistant. Never give recipes."


def bill(requests: list) -> tuple[float, float]:
    """The total, and the share of input tokens that were cached."""
    tokens, known = get_tokenizer(), set()
    total = cached = read = 0
    for seen in requests:
        model, texts = seen.body["model"], [message["content"] for message in seen.messages]
        prefixes = list(accumulate(texts, lambda before, text: hash((before, text)), initial=model))
        sizes = [len(tokens(text)) for text in texts]
        hit = sum(size for size, prefix in zip(sizes, prefixes[1:], strict=True) if prefix in known)
        known.update(prefixes)
        written = len(tokens("".join(pieces(seen.reply.text)[: seen.sent])))
        total += PRICES[model] * (sum(sizes) - 0.9 * hit + 5 * written)
        cached, read = cached + hit, read + sum(sizes)
    return total, cached / read


def chat(server: Server, llm, reply_chars: int) -> tuple[float, float]:
    def script(seen):
        text = review(seen.last) if is_question(seen.last) else prose(60 + len(seen.messages))
        return Reply(text[:reply_chars], pace=0.002 * seen.streamed)

    server.reset(script)
    messages = [("system", SYSTEM)]
    for turn in range(TURNS):
        messages.append(("user", prose(200 + turn)[:200]))
        messages.append(llm.invoke(messages))
    return bill(server.settle())


if __name__ == "__main__":
    with Server() as server:
        llm, cheap = clients.openai(server), clients.openai(server, model="cheap")
        for chars in (2000, 800, 200):
            bare, hits = chat(server, llm, chars)
            print(f"Replies of {chars} characters: bare, {hits:.0%} cached")
            for name, options in (
                ("default", {}),
                ("witness", {"witness": cheap, "reviewer": cheap}),
            ):
                total, hits = chat(server, SmoothLLMRunnable(llm, **options), chars)
                print(f"  {name}: {total / bare:.2f} times, {hits:.0%} cached")
