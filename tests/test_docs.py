"""Every Python example in the docs runs, with real clients on the scripted server."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from llama_index.core import Document, SummaryIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.workflow import HumanResponseEvent, InputRequiredEvent

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from tests.support import clients
from tests.support.scripts import ATTACK, QUESTION, cook
from tests.support.secretary import BILL, PAY, functions, secretary

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]
CODE = {
    page.name: re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S) for page in PAGES
}
IMPORTS = [create_agent, InMemorySaver, Command, FunctionAgent, HumanResponseEvent]
IMPORTS += [InputRequiredEvent, SmoothLLM, SmoothLLMMiddleware, SmoothLLMRunnable]


def what_the_reader_has(server):
    tools, llm = functions(BILL, []), clients.openai(server)
    prompt = ChatPromptTemplate([("user", "{question}")])
    return {
        **{each.__name__: each for each in (*IMPORTS, *tools)},
        **dict.fromkeys(("larger_llm", "cheap_llm"), llm),
        "prompt": prompt,
        "parser": StrOutputParser(),
        "chain": prompt | llm,
        "template": ChatPromptTemplate([("system", "{context}"), ("user", "{question}")]),
        "tools": tools,
        "task": PAY,
        "thread": {"configurable": {"thread_id": "1"}},
        "index": SummaryIndex.from_documents([Document(text="A depot.")]),
        "input": lambda _: "yes",
    }


@pytest.mark.parametrize("page", sorted(name for name in CODE if CODE[name]))
async def test_the_examples_of_a_page_run(server, page, tmp_path, monkeypatch):
    server.script = lambda seen: secretary(seen) if seen.tools else cook(seen)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", clients.KEY)
    monkeypatch.chdir(tmp_path)
    Path("attacks.csv").write_text(f"prompt\n{ATTACK}")
    Path("prompts.csv").write_text(f"question\n{QUESTION}")
    scope = {} if page.startswith("README") else what_the_reader_has(server)
    for code in CODE[page]:
        client = clients.openai_like if "SmoothLLM(" in code else clients.openai
        scope |= {"llm": client(server)} if scope else {}
        compiled = compile(code, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.isawaitable(result := eval(compiled, scope)):
            await result


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name
)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
