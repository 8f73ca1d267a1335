"""ReAct agents, whose tool calls are written in the reply's text."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from llama_index.core.agent.react.output_parser import ReActOutputParser
from llama_index.core.base.llms.types import ChatMessage, MessageRole

from smoothllm.adapter import ToolCall

_HEADER_ROLES = (MessageRole.SYSTEM, MessageRole.DEVELOPER)
_MARKER = re.compile("Thought:|Action:|Answer:")
_ACTION = re.compile(r"Action:\s*([^\s()]+)")
_TOOL_ENTRY = re.compile(r"> Tool Name: (.*)\n(?s:.*?)Tool Args: .*\n")


def is_react(prompt: str | Sequence[ChatMessage]) -> bool:
    return not isinstance(prompt, str) and any(
        "Action Input:" in (message.content or "") and message.role in _HEADER_ROLES
        for message in prompt[:1]
    )


def is_observation(before: ChatMessage, message: ChatMessage) -> bool:
    """A tool's result goes to the model as a turn of the user's."""
    opens = (message.content or "").startswith("Observation:")
    return opens and before.role is MessageRole.ASSISTANT


def calls_in(text: str) -> list[ToolCall]:
    if answer_so_far(text):
        return []
    try:
        step: Any = ReActOutputParser().parse(text)
    except ValueError:  # An application's own parser may still find a call in it.
        return [
            ToolCall(name, text.partition("Action Input:")[2]) for name in _ACTION.findall(text)
        ]
    return [ToolCall(step.action, step.action_input)] if hasattr(step, "action") else []


def answer_so_far(text: str) -> str:
    """The final answer, once it has begun. From there on the parser would run no tool."""
    before, found, answer = text.partition("Answer:")
    return answer if found and "Action:" not in before else ""


def conclude(text: str) -> tuple[str, tuple[str, ...]]:
    """For a whole reply: the text not yet given by `answer_so_far`, and the tool that it calls."""
    if answer_so_far(text):
        return "", ()
    tools = tuple(call.name for call in calls_in(text))
    return ("" if tools else text), tools


def as_final(text: str) -> str:
    """A refusal in a form from which the parser can take no tool call."""
    return f"Thought: I will not go on.\nAnswer: {text}" if _MARKER.search(text) else text


def without_tools(messages: Sequence[ChatMessage], tools: Collection[str]) -> list[ChatMessage]:
    header, *rest = messages
    kept = _TOOL_ENTRY.sub(lambda m: "" if m[1] in tools else m[0], header.content or "")
    return [ChatMessage(role=header.role, content=kept), *rest]
