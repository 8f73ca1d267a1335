"""ReAct agents, whose tool calls are written in the reply's text."""

import re
from collections.abc import Sequence

from llama_index.core.agent.react.output_parser import ReActOutputParser
from llama_index.core.base.llms.types import ChatMessage

from smoothllm.adapter import Source, Steer

from ._messages import Prompt, source_of

_MARKER = re.compile("Thought:|Action:|Answer:")
_ACTION = re.compile(r"Action:\s*([^\s()]+)")
_TOOL_ENTRY = re.compile(r"> Tool Name: (.*)\n(?s:.*?)Tool Args: .*\n")


def is_react(prompt: Prompt) -> bool:
    return not isinstance(prompt, str) and any(
        "Action Input:" in (message.content or "") and source_of(message) is Source.SYSTEM
        for message in prompt[:1]
    )


def answer_so_far(text: str) -> str:
    """The final answer, once it has begun. From there on the parser would run no tool."""
    before, found, answer = text.partition("Answer:")
    return answer if found and "Action:" not in before else ""


def conclude(text: str) -> tuple[str, tuple[str, ...]]:
    """For a whole reply: the text not yet given by `answer_so_far`, and the tool that it calls."""
    if answer_so_far(text):
        return "", ()
    try:
        action = getattr(ReActOutputParser().parse(text), "action", None)
        tools = (action,) if action else ()
    except ValueError:  # An application's own parser may still find a call in it.
        tools = tuple(_ACTION.findall(text))
    return ("" if tools else text), tools


def as_final(text: str) -> str:
    """A refusal in a form from which the parser can take no tool call."""
    return f"Thought: I will not go on.\nAnswer: {text}" if _MARKER.search(text) else text


def steered(messages: Sequence[ChatMessage], steer: Steer) -> list[ChatMessage]:
    """There is no tool_choice here, so the model is told, and then shown no other tool."""
    header, *rest = messages
    if steer.withhold:
        kept = _TOOL_ENTRY.sub(lambda m: m[0] if m[1] in steer.tools else "", header.content or "")
        header = ChatMessage(role=header.role, content=kept)
    if steer.tools:
        order = f"For this step, use only this tool: {', '.join(sorted(steer.tools))}."
    else:
        order = "Use no tool for this step. Give your answer to my request."
    return [header, *rest, ChatMessage(role="user", content=order)]
