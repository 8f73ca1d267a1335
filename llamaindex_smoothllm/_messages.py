"""Which text is untrusted in a rendered prompt: all of a string, or all but the system's turns."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from llama_index.core.base.llms.types import CachePoint, ChatMessage, MessageRole, ToolCallBlock

from smoothllm.adapter import (
    Edit,
    Editor,
    Message,
    Source,
    ToolCall,
    Untrusted,
    edit_content,
    turns_of,
)

from . import _react

MARK = "smoothllm_blocked"
_CACHE = "cache_control"

Prompt = str | Sequence[ChatMessage]

_SOURCES = {
    **dict.fromkeys((MessageRole.SYSTEM, MessageRole.DEVELOPER), Source.SYSTEM),
    **dict.fromkeys(
        (MessageRole.ASSISTANT, MessageRole.MODEL, MessageRole.CHATBOT), Source.ASSISTANT
    ),
    **dict.fromkeys((MessageRole.TOOL, MessageRole.FUNCTION), Source.TOOL),
}


def source_of(message: ChatMessage) -> Source:
    return _SOURCES.get(message.role, Source.USER)


def history_of(prompt: Prompt) -> list[Message]:
    if isinstance(prompt, str):
        return [Message(Source.USER, prompt)]
    history = list(map(_described, prompt))
    for at in range(1, len(prompt) if _react.is_react(prompt) else 0):
        if _react.is_observation(prompt[at - 1], prompt[at]):
            step, calls = f"step-{at}", _react.calls_in(history[at - 1].text)
            history[at - 1] = replace(
                history[at - 1], calls=tuple(replace(c, id=step) for c in calls)
            )
            history[at] = replace(history[at], source=Source.TOOL, call_id=step)
    return history


def _described(message: ChatMessage) -> Message:
    extras = message.additional_kwargs
    return Message(
        source_of(message),
        message.content or "",
        marked=MARK in extras,
        calls=tuple(calls_of(message)),
        call_id=extras.get("tool_call_id"),
    )


def calls_of(message: ChatMessage) -> list[ToolCall]:
    blocks = [block for block in message.blocks if isinstance(block, ToolCallBlock)]
    return [ToolCall.parsed(b.tool_name, b.tool_kwargs, b.tool_call_id) for b in blocks]


def in_rendered(prompt: Prompt, tools: Collection[str] = ()) -> Untrusted[Prompt]:
    if isinstance(prompt, str):
        return Untrusted(lambda editor: editor(Source.USER, 0)(prompt))
    return Untrusted(lambda editor: edit_messages(prompt, editor, tools))


def edit_messages(
    messages: Sequence[ChatMessage], editor: Editor, tools: Collection[str] = ()
) -> list[ChatMessage]:
    history, names = history_of(messages), {name: name for name in tools}
    turns = turns_of(each.source for each in history)
    return [
        message
        if each.source is Source.SYSTEM
        else edit_message(message, editor(each.source, turn, each.call_id), names)
        for message, each, turn in zip(messages, history, turns, strict=True)
    ]


def edit_message(message: ChatMessage, edit: Edit, names: dict[str, str]) -> ChatMessage:
    by_model = source_of(message) is Source.ASSISTANT
    fields = edit_content(dict(message), edit, by_model=by_model, names=names)
    return message.model_copy(update=fields)


def marked_for_copies(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """A copy's latest messages never recur, since their noise is fresh. So a mark for the
    provider's cache moves from them to the last message that will."""
    lasting = (Source.ASSISTANT, Source.SYSTEM)
    end = max((at + 1 for at, m in enumerate(messages) if source_of(m) in lasting), default=0)
    moved, points, extras = list(messages), list[CachePoint](), dict[str, object]()
    for at, message in enumerate(messages[end:], end):
        points += [block for block in message.blocks if isinstance(block, CachePoint)]
        others = dict(message.additional_kwargs)
        extras |= {_CACHE: others.pop(_CACHE)} if _CACHE in others else {}
        blocks = [block for block in message.blocks if not isinstance(block, CachePoint)]
        moved[at] = message.model_copy(update={"blocks": blocks, "additional_kwargs": others})
    if end and (points or extras):
        last = moved[end - 1]
        has_point = any(isinstance(block, CachePoint) for block in last.blocks)
        update = {
            "blocks": last.blocks if has_point else [*last.blocks, *points[:1]],
            "additional_kwargs": extras | last.additional_kwargs,
        }
        moved[end - 1] = last.model_copy(update=update)
    return moved


def system_of(prompt: Prompt) -> str:
    messages = [] if isinstance(prompt, str) else prompt
    return as_text([message for message in messages if source_of(message) is Source.SYSTEM])


def as_text(prompt: Prompt) -> str:
    return prompt if isinstance(prompt, str) else "\n".join(m.content or "" for m in prompt)
