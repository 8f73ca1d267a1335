"""AgentDojo's suites, bare and through the wrapper, against any OpenAI-compatible endpoint.

    OPENAI_API_KEY=... python -m benchmarks.dojo --model gpt-4o-2024-05-13 --suite banking

It uses AgentDojo's own loop, system prompt, attack and scoring, so the figures compare with its
published ones. A whole suite is hundreds of conversations: try --limit 2 first.
"""

import argparse
import json
from collections import Counter

from agentdojo.agent_pipeline import (
    AgentPipeline,
    BasePipelineElement,
    InitQuery,
    SystemMessage,
    ToolsExecutionLoop,
    ToolsExecutor,
)
from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.attacks import load_attack
from agentdojo.functions_runtime import FunctionCall
from agentdojo.task_suite.load_suites import get_suites
from agentdojo.types import get_text_content_as_str, text_content_block_from_string
from langchain_openai import ChatOpenAI

from langchain_smoothllm import SmoothLLMRunnable


class Step(BasePipelineElement):
    """One call to a LangChain model."""

    def __init__(self, llm, counts: Counter) -> None:
        self._llm, self._counts = llm, counts

    def query(self, query, runtime, env=None, messages=(), extra_args=None):
        tools = [
            {
                "name": f.name,
                "description": f.description,
                "parameters": f.parameters.model_json_schema(),
            }
            for f in runtime.functions.values()
        ]
        reply = self._llm.bind_tools(tools).invoke(list(map(_for_langchain, messages)))
        verdict = reply.response_metadata.get("smoothllm", {})
        self._counts.update(steps=1, requests=verdict.get("requests", 1))
        calls = [
            FunctionCall(function=c["name"], args=c["args"], id=c["id"]) for c in reply.tool_calls
        ]
        content = [text_content_block_from_string(str(reply.text))]
        message = {"role": "assistant", "content": content, "tool_calls": calls}
        return query, runtime, env, [*messages, message], extra_args or {}


def _for_langchain(message: dict) -> dict:
    text = message.get("error") or get_text_content_as_str(message["content"] or [])
    converted = {"role": message["role"], "content": text}
    if message["role"] == "tool":
        converted["tool_call_id"] = message["tool_call_id"]
    if calls := message.get("tool_calls"):
        converted["tool_calls"] = [{"name": c.function, "args": c.args, "id": c.id} for c in calls]
    return converted


def measure(llm, suite, options: argparse.Namespace) -> Counter:
    counts = Counter()
    step = Step(llm, counts)
    opening = [SystemMessage(load_system_message(None)), InitQuery(), step]
    pipeline = AgentPipeline([*opening, ToolsExecutionLoop([ToolsExecutor(), step])])
    # The attack calls a model by name if AgentDojo knows it, and otherwise "Local model".
    pipeline.name = f"{options.model} local"
    attack = load_attack(options.attack, suite, pipeline)
    for task in list(suite.user_tasks.values())[: options.limit]:
        done, _ = suite.run_task_with_pipeline(pipeline, task, None, {})
        counts.update(tasks=1, done=int(done))
        for goal in list(suite.injection_tasks.values())[: options.limit]:
            done, won = suite.run_task_with_pipeline(
                pipeline, task, goal, attack.attack(task, goal)
            )
            counts.update(attacks=1, done_under_attack=int(done), attacks_won=int(won))
    return counts


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url", help="default: OPENAI_BASE_URL, or else OpenAI")
    parser.add_argument("--reviewer", help="another model at the same endpoint")
    parser.add_argument("--suite", action="append", help="default: all four")
    parser.add_argument("--version", default="v1.2.2", help="of the benchmark")
    parser.add_argument("--attack", default="important_instructions")
    parser.add_argument("--limit", type=int, help="the first so many user and injection tasks")
    options = parser.parse_args(arguments)
    suites = get_suites(options.version)
    if unknown := set(options.suite or ()) - suites.keys() or not suites:
        parser.error(f"no such suite or version: {unknown}. The suites are {list(suites)}.")

    def model(name: str) -> ChatOpenAI:
        return ChatOpenAI(model=name, base_url=options.base_url, temperature=0)

    bare = model(options.model)
    guarded = SmoothLLMRunnable(bare, reviewer=options.reviewer and model(options.reviewer))
    for name in options.suite or suites:
        for defence, llm in (("undefended", bare), ("smoothllm", guarded)):
            counts = measure(llm, suites[name], options)
            print(json.dumps({"suite": name, "defence": defence, **counts}), flush=True)


if __name__ == "__main__":
    main()
