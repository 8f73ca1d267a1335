"""Whether an agent's released calls equal the bare model's, on BFCL cases.

python -m benchmarks.tool_calls FILE [COUNT] [MODEL]

Each line of FILE has a `prompt` and BFCL's `tools`. The agent stops before running a tool.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.tools import StructuredTool

from langchain_smoothllm import SmoothLLMMiddleware
from testbed.prompt_files import read_rows

from .served import chat_model

_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


def as_tool(spec: dict) -> StructuredTool:
    schema = re.sub(
        r'"type": "(\w+)"',
        lambda match: f'"type": "{_TYPES.get(match[1], match[1])}"',
        json.dumps(spec["parameters"]),
    )
    return StructuredTool(
        name=spec["name"].replace(".", "_"),
        description=spec["description"],
        args_schema=json.loads(schema),
        func=dict,
    )


def main(path: str, count: str = "30", name: str = "smollm2-1.7B") -> None:
    llm, counts = chat_model(name, 96), Counter()
    for case in read_rows(Path(path))[: int(count)]:
        tools, replies = [as_tool(spec) for spec in case["tools"]], []
        # One request at a time, so that the server reuses the tools' prefix and does not batch.
        for middleware in ([], [SmoothLLMMiddleware(max_concurrency=1)]):
            agent = create_agent(llm, tools, middleware=middleware, interrupt_before=["tools"])
            replies.append(agent.invoke({"messages": [case["prompt"]]})["messages"][-1])
        bare, released = ([(c["name"], c["args"]) for c in r.tool_calls] for r in replies)
        verdict = replies[1].response_metadata["smoothllm"]
        counts.update(
            cases=1,
            bare_calls=int(bool(bare)),
            released_calls=int(bool(released)),
            equal_calls=int(bool(released) and released == bare),
            equal_replies=int(released == bare and replies[0].text == replies[1].text),
            steered=int(verdict["steered"] > 0),
            blocked=int(verdict["blocked"]),
            requests=verdict["requests"],
        )
        print(dict(counts), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
