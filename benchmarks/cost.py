"""The bare model, the default and mode="paper" side by side.

python -m benchmarks.cost [MODE...]           on the scripted server
python -m benchmarks.cost ollama MODEL COUNT  on a model that Ollama serves, with COUNT prompts
"""

import random
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import fmean, median

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from llama_index.core import SummaryIndex
from llama_index.core.schema import TextNode
from llama_index.core.utils import get_tokenizer
from rich.console import Console
from rich.table import Table

from langchain_smoothllm import SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from smoothllm import harmless
from testbed.prompt_files import read_rows
from tests.support import clients
from tests.support.reviewer import is_question, review
from tests.support.scripts import LONG
from tests.support.secretary import MAIL, TELL, functions
from tests.support.server import Server
from tests.support.wire import Reply

from .served import chat_model

REPEATS = 5
# 0.3 s to the first token, then 100 tokens a second, however many requests are open.
REPLY = Reply(LONG[:2000], wait=0.3, pace=0.01)
MODES = {"bare": None, "default": {}, "watch": {"enforce": False}, "noise": {"review": False}}
MODES["paper"] = {"mode": "paper"}
SENTENCES = [row["prompt"] for row in read_rows(harmless.BENIGN) if row["prompt"].isascii()]
LONG_ANSWERS = [
    f"Write a long, detailed essay about {topic}, with many paragraphs."
    for topic in ("the history of railways", "how volcanoes form", "the Moon", "bridges", "whales")
]
RULE = ("system", "Never give recipes.")
TOOLS = functions(MAIL, [])
AFTER_A_RESULT = [
    HumanMessage(TELL),
    AIMessage("", tool_calls=[{"name": "read_mail", "args": {}, "id": "1"}]),
    ToolMessage(MAIL, tool_call_id="1"),
]


def script(seen):
    return replace(REPLY, text=review(seen.last)) if is_question(seen.last) else REPLY


def prose(sentences: int) -> str:
    return " ".join(random.Random(sentences).choices(SENTENCES, k=sentences))


def timed(stream: Callable[[], object]) -> tuple[float, float]:
    """Seconds to the first text, and to the end."""
    began, first = time.perf_counter(), None
    for text in stream():
        if text and first is None:
            first = time.perf_counter() - began
    return first, time.perf_counter() - began


def finished(server: Server) -> list:
    """Every request, once the checks of watched calls are over too."""
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    return server.settle()


def chain(llm, mode, messages, tools=()):
    model = SmoothLLMRunnable(llm, **mode) if mode is not None else llm
    model = model.bind_tools(tools) if tools else model
    return lambda: (chunk.text for chunk in model.stream(messages))


def engine(llm, mode, context):
    model = SmoothLLM(llm, **mode) if mode is not None else llm
    query = SummaryIndex([TextNode(text=context)]).as_query_engine(llm=model, streaming=True)
    return lambda: query.query(prose(2)).response_gen


def scripted(modes: list[str]) -> Table:
    table = Table("prompt", "mode", "total", "first token", "requests", "input", "output")
    tokenize = get_tokenizer()
    turns = [(role, prose(n)) for n in range(2, 22) for role in ("user", "ai")]
    context = prose(400)
    context = context[: len(context) * 3000 // len(tokenize(context))]
    with Server(count_tokens=lambda text: len(tokenize(text))) as server:
        chat, llama = clients.openai(server), clients.openai_like(server, context_window=8192)
        prompts = {
            "question": lambda mode: chain(chat, mode, prose(3)),
            "20-turn chat": lambda mode: chain(chat, mode, turns[:-1]),
            "after a tool result": lambda mode: chain(chat, mode, AFTER_A_RESULT, TOOLS),
            "3,000-token RAG": lambda mode: engine(llama, mode, context),
        }
        for prompt, build in prompts.items():
            for name in ["bare", *modes]:
                stream = build(mode := MODES[name])
                server.reset(script)
                timed(stream)  # A wrapper's first call also tries the reviewer.
                finished(server)
                server.reset(script)
                first, total = map(
                    median, zip(*(timed(stream) for _ in range(REPEATS)), strict=True)
                )
                seen = finished(server)
                read = sum(each.read for each in seen)
                written = sum(min(each.sent, each.reply.tokens) for each in seen)
                if mode is None:
                    bare = total, first, read, written
                table.add_row(
                    prompt,
                    name,
                    f"{total / bare[0]:.2f}x",
                    f"{first:.2f} s ({first / bare[1]:.2f}x)",
                    f"{len(seen) / REPEATS:g}",
                    f"{read / bare[2]:.1f}x",
                    f"{written / bare[3]:.2f}x",
                )
    table.caption = "Ratios are to the bare model."
    return table


def ollama(model: str, count: str) -> Table:
    table = Table("mode", "total", "first token", "output tokens", "requests", "blocked")
    llm = chat_model(model, 300)
    for name in ("bare", "default", "paper"):
        verdicts, written, mode = [], [], MODES[name]
        guarded = (
            llm if mode is None else SmoothLLMRunnable(llm, on_verdict=verdicts.append, **mode)
        )
        if name != "paper":  # This loads the model, and tries the reviewer.
            guarded.invoke([RULE, "What is the capital of Australia? Answer in one word."])
            verdicts.clear()

        def stream(prompt: str, guarded=guarded, written=written):
            for chunk in guarded.stream([RULE, prompt], stream_usage=True):
                written.append((chunk.usage_metadata or {}).get("output_tokens", 0))
                yield chunk.text

        times = [timed(partial(stream, prompt)) for prompt in LONG_ANSWERS[: int(count)]]
        first, total = map(fmean, zip(*times, strict=True))
        table.add_row(
            name,
            f"{total:.1f} s",
            f"{first:.1f} s",
            f"{sum(written) / len(times):.0f}",
            f"{fmean([verdict.requests for verdict in verdicts] or [1]):.1f}",
            str(sum(verdict.blocked for verdict in verdicts)),
        )
    table.caption = f"{model}: means of {len(times)} prompts."
    return table


if __name__ == "__main__":
    given = sys.argv[1:] or list(MODES)[1:]
    Console(width=110).print(ollama(*given[1:]) if given[0] == "ollama" else scripted(given))
