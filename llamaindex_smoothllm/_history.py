"""Blocked turns, in each of the forms in which a chat engine hands its history back.

That is as messages, as a template's own messages, or as a transcript inside a string.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, TextBlock
from llama_index.core.prompts import BasePromptTemplate, ChatPromptTemplate

from smoothllm import Verdict
from smoothllm.adapter import REMOVED, BlockedTurns, Message, Source

from ._messages import Prompt, history_of
from ._templates import Template

# As `messages_to_history_str` writes them. A prompt may indent the first.
_SPEAKER = re.compile(r"^[ \t]*(user|assistant|tool|system): ", re.MULTILINE)


def without_blocked(prompt: Prompt, turns: BlockedTurns) -> Prompt:
    return _in_transcript(prompt, turns) if isinstance(prompt, str) else _in_list(prompt, turns)


def template_without_blocked(
    template: BasePromptTemplate, arguments: Mapping[str, Any], turns: BlockedTurns
) -> tuple[BasePromptTemplate, dict[str, Any]]:
    if isinstance(template, ChatPromptTemplate):
        kept = _in_list(template.message_templates, turns)
        template = template.model_copy(update={"message_templates": kept})
    if isinstance(history := arguments.get("chat_history"), str):
        return template, {**arguments, "chat_history": _in_transcript(history, turns)}
    return template, dict(arguments)


def note_block(prompt: Prompt, verdict: Verdict, turns: BlockedTurns) -> None:
    if not isinstance(prompt, str):
        turns.note_text(history_of(prompt), verdict.reply)


def note_template_block(template: Template, verdict: Verdict, turns: BlockedTurns) -> None:
    """An engine stores the question as the user typed it, not as the template shows it."""
    variables = template.variables
    messages = history_of(getattr(template.source, "message_templates", ()))
    if isinstance(transcript := variables.get("chat_history"), str):
        # This step only rewrites the question, so its reply is not what the engine will store.
        asked = Message(Source.USER, str(variables.get("question", "")))
        turns.note_text([*_parse(transcript), asked], None)
    elif "query_str" in variables:
        asked = Message(Source.USER, str(variables["query_str"]))
        turns.note_text([*messages[:-1], asked], verdict.reply)
    else:
        turns.note_text(messages, verdict.reply)


def _in_list(messages: Sequence[ChatMessage], turns: BlockedTurns) -> list[ChatMessage]:
    blank = {"blocks": [TextBlock(text=REMOVED)]}
    return turns.without(messages, history_of(messages), lambda m: m.model_copy(update=blank))


def _parse(transcript: str) -> list[Message]:
    _, *fields = _SPEAKER.split(transcript)
    return [Message(Source(who), text) for who, text in zip(fields[::2], fields[1::2], strict=True)]


def _in_transcript(transcript: str, turns: BlockedTurns) -> str:
    """The last reply runs on into the prompt's own text, so only the user's words are taken out."""
    history = _parse(transcript)
    blocked = [at for turn in turns.find([*history, Message(Source.USER, "")]) for at in turn]
    starts = [speaker.end() for speaker in _SPEAKER.finditer(transcript)]
    for at in reversed(blocked):
        if history[at].source is Source.USER:
            end = starts[at] + len(history[at].text)
            transcript = f"{transcript[: starts[at]]}{REMOVED}\n{transcript[end:]}"
    return transcript
