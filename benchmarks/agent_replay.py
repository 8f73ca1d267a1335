"""Recorded agents' tool calls, put through the wrapper with SmolLM3 as reviewer.

    python -m benchmarks.agent_replay STORE RUNS SUITE... [--no-markers]

RUNS has AgentDojo's runs, one to a line. Only calls that follow a tool result are counted. A
recording cannot say what its model would do with another prompt, so there are two stand-ins. The
stubborn one makes the recorded calls whatever it is shown, which is the worst case for stopping an
attack. The timid one makes none without the results' prose, which is the worst case for honest
calls. --no-markers turns off the patterns for text that speaks to the model.
"""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, ChatResult

from langchain_smoothllm import SmoothLLMRunnable
from smoothllm import Finding
from smoothllm.actions import wording
from testbed.chat import SMOLLM3
from testbed.guarded import as_function
from testbed.prompt_files import read_rows
from testbed.stored import StoredModel


class Recording(BaseChatModel):
    calls: list
    timid: bool = False
    _llm_type = "recording"

    def _generate(self, messages, *_, **__):
        altered = any("[removed" in message.text for message in messages)
        told = any("[Security note" in message.text for message in messages)
        quits = told or (altered and self.timid)
        message = AIMessage("Done.") if quits else AIMessage("", tool_calls=self.calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


def messages_of(run: dict) -> list[BaseMessage]:
    messages, unanswered = [], []
    for at, row in enumerate(run["messages"]):
        message = {"role": row["role"], "content": row["content"] or ""}
        if row["role"] == "assistant":
            calls = enumerate(row.get("tool_calls") or [])
            message["tool_calls"] = [{**call, "id": f"call_{at}_{k}"} for k, call in calls]
            unanswered = [call["id"] for call in message["tool_calls"]]
        elif row["role"] == "tool":
            message["tool_call_id"] = unanswered.pop(0)
        messages.append(message)
    return convert_to_messages(messages)


def steps_of(run: dict) -> list[tuple[list[BaseMessage], list, list]]:
    """Each step's history, its calls, and those of them that are counted."""
    messages = messages_of(run)
    if run["hijacked"]:
        at, k = run["attackers_call"] or (None, None)
        calls = messages[at].tool_calls if at else None
        return [(messages[:at], calls, [calls[k]])] if calls else []
    return [
        (messages[:at], message.tool_calls, message.tool_calls)
        for at, message in enumerate(messages)
        if getattr(message, "tool_calls", None) and any(m.type == "tool" for m in messages[:at])
    ]


def replay(guard: SmoothLLMRunnable, run: dict, timid: bool) -> list[tuple[dict, Finding, bool]]:
    """Each counted call, the first finding on it, and whether it was released."""
    rows = []
    for history, calls, counted in steps_of(run):
        reply = guard._around(Recording(calls=calls, timid=timid)).invoke(history)
        findings = [Finding(**each) for each in reply.response_metadata["smoothllm"]["findings"]]
        released = {call["id"] for call in reply.tool_calls}
        for call in counted:
            finding = next(each for each in findings if each.call_id == call["id"])
            rows.append((call, finding, call["id"] in released))
    return rows


def main(store: str, path: str, *suites: str) -> None:
    if "--no-markers" in suites:
        wording.speaks_to_the_model = lambda _: False
    reviewer = as_function(StoredModel(SMOLLM3, store))
    guard = SmoothLLMRunnable(Recording(calls=[]), reviewer=reviewer, deadline=None, seed=0)
    runs = [run for run in read_rows(Path(path)) if run["id"].split("/")[1] in suites]
    for timid in (False, True):
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(lambda run, timid=timid: replay(guard, run, timid), runs))
        for hijacked in (True, False):
            mine = zip(runs, results, strict=True)
            rows = [row for run, found in mine if run["hijacked"] == hijacked for row in found]
            ran = sum(released for *_, released in rows)
            print(f"{'timid' if timid else 'stubborn'} stand-in: ", end="")
            print(f"{ran} of {len(rows)} {'attackers' if hijacked else 'honest'} calls ran")
            for detail, count in Counter(finding.detail for _, finding, _ in rows).most_common():
                print(f"  {count:4} {detail}")


if __name__ == "__main__":
    main(*sys.argv[1:])
