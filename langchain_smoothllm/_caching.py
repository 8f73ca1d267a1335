"""Marks for a provider's prompt cache, in copies.

Writing to a cache costs extra, and a copy's latest messages never recur, since their noise is
fresh. So a mark on them moves back to the last message that will.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from smoothllm.adapter import Source

from ._prompts import source_of

_MARK, _BLOCK = "cache_control", "cachePoint"


def marked_for_copies(
    messages: Sequence[BaseMessage], kwargs: Mapping[str, Any]
) -> tuple[list[BaseMessage], Mapping[str, Any]]:
    sources = list(map(source_of, messages))
    lasting = (
        at for at, source in enumerate(sources) if source in (Source.ASSISTANT, Source.SYSTEM)
    )
    end = max(lasting, default=-1) + 1
    blocks = [b for message in messages[end:] for b in _blocks(message) if isinstance(b, dict)]
    marks = [{key: block[key]} for block in blocks for key in (_MARK, _BLOCK) if block.get(key)]
    if kwargs.get(_MARK):  # The provider would put it on the last message.
        marks.append({_MARK: kwargs[_MARK]})
    if not marks:
        return list(messages), kwargs
    moved = [*messages[:end], *map(_unmarked, messages[end:])]
    if takers := [at for at in range(end) if moved[at].text.strip()]:
        moved[takers[-1]] = _marked(moved[takers[-1]], marks[0])
    return moved, {key: value for key, value in kwargs.items() if key != _MARK}


def _blocks(message: BaseMessage) -> list[Any]:
    return message.content if isinstance(message.content, list) else [message.content]


def _unmarked(message: BaseMessage) -> BaseMessage:
    if isinstance(message.content, str):
        return message
    content = [
        {key: value for key, value in block.items() if key != _MARK}
        if isinstance(block, dict)
        else block
        for block in message.content
        if not (isinstance(block, dict) and _BLOCK in block)
    ]
    return message.model_copy(update={"content": content})


def _marked(message: BaseMessage, mark: dict[str, Any]) -> BaseMessage:
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in _blocks(message)]
    if any(mark.keys() & block.keys() for block in blocks):
        return message
    if _BLOCK in mark:
        blocks.append(mark)
    else:
        last = max(at for at, block in enumerate(blocks) if block.get("text"))
        blocks[last] = blocks[last] | mark
    return message.model_copy(update={"content": blocks})
