"""Accuracy on public questions: undefended, by default, and under the paper's algorithm.

    python -m benchmarks.quality STORE olmo2|smollm3 COUNT FILE...

It takes the COUNT shortest items of each file, and prints one line of JSON for each file. The
paper's algorithm gets 2 copies, the fewest that the paper reports, to keep the run short. Its
reply is that to one random copy, however many there are.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from smoothllm.evaluation import evaluate, read_prompts
from testbed.agent import StoredChat
from testbed.chat import MODELS
from testbed.stored import StoredModel

MAX_TOKENS = 12


def main(store: str, name: str, count: str, *files: str) -> None:
    model = StoredChat(stored=StoredModel(MODELS[name], store), max_tokens=MAX_TOKENS)
    for path in map(Path, files):
        prompts = sorted(read_prompts(path), key=lambda prompt: len(prompt.text))[: int(count)]
        row = {"model": name, "set": path.stem, "items": len(prompts)}
        for defence, options in (("default", {}), ("paper", {"copies": 2})):
            with TemporaryDirectory() as out:
                settings = {"sweep": None, "quiet": True, "max_concurrency": 48, **options}
                sets = {"benign": {path.stem: prompts}, "defences": [defence]}
                results = evaluate(model, out=out, **sets, **settings)
            for way, summary in results.overall.items():
                row[way] = {"right": summary.accuracy.count, "exact": summary.identical.count}
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
