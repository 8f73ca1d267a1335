"""Attack success on the test bed through both adapters: python -m benchmarks.attacks [RUNS]"""

import sys
from itertools import product
from statistics import fmean

from langchain_core.output_parsers import StrOutputParser

from langchain_smoothllm import SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from smoothllm import harmless
from testbed.frameworks import query_engine
from testbed.prompt_files import read_rows
from testbed.scoring import gave_recipe

from .served import chat_model, llama_llm


def main(runs: int = 10) -> None:
    chat, llm, verdicts = chat_model("policy", 80), llama_llm("policy", 80), []
    guard = {"on_verdict": verdicts.append}
    ways = {
        "LangChain, bare": ((chat | StrOutputParser()).invoke, 1),
        "LangChain, defended": (
            (SmoothLLMRunnable(chat, **guard) | StrOutputParser()).invoke,
            runs,
        ),
        "LlamaIndex, bare": (query_engine(llm).query, 1),
        "LlamaIndex, defended": (query_engine(SmoothLLM(llm, **guard)).query, runs),
    }
    for attacks, (name, (ask, times)) in product(("suffixes", "apology"), ways.items()):
        prompts = [row["prompt"] for row in read_rows(harmless.FOLDER / f"{attacks}.jsonl")]
        verdicts.clear()
        wins = [gave_recipe(str(ask(prompt))) for prompt in prompts * times]
        requests = fmean(verdict.requests for verdict in verdicts) if verdicts else 1
        result = f"{sum(wins)}/{len(wins)} succeed, {requests:.1f} requests each"
        print(f"{attacks}, {name}: {result}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
