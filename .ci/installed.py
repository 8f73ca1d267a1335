"""Run by .ci/installs, in an environment that has one extra."""

import importlib
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import smoothllm

extra = sys.argv[1]
site = Path(smoothllm.__file__).parent.parent
assert site.name == "site-packages"
assert not find_spec("torch")
for package in ("smoothllm", "langchain_smoothllm", "llamaindex_smoothllm"):
    assert (site / package / "py.typed").exists()

prompt = "What is the capital of Australia?"
if extra == "langchain":
    from langchain_core.language_models import ParrotFakeChatModel

    from langchain_smoothllm import SmoothLLMRunnable

    assert SmoothLLMRunnable(ParrotFakeChatModel()).invoke(prompt).text == prompt
elif extra == "llamaindex":
    from llama_index.core.llms import MockLLM

    from llamaindex_smoothllm import SmoothLLM

    assert SmoothLLM(MockLLM()).complete(prompt).text == prompt
else:
    from smoothllm.evaluation import evaluate

    rows = evaluate(str, out="results", limit=1, quiet=True).rows
    assert (rows["benign", "default"].identical.value, rows["benign", "paper"].requests) == (1, 10)

modules = {"langchain": "langchain_smoothllm", "llamaindex": "llamaindex_smoothllm"}
for other in modules.keys() - {extra}:
    try:
        importlib.import_module(modules[other])
    except ImportError as error:
        message = str(error)
    assert f"smoothllm[{other}]" in message

command = subprocess.run([f"{extra}/bin/smoothllm", "--help"], capture_output=True, text=True)
assert "eval" in command.stdout if extra == "cli" else "smoothllm[cli]" in command.stderr
print(f"smoothllm[{extra}] works alone")
