"""Replies: the model's as the core's pieces, and the wrapper's from what is released."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessageChunk,
    message_chunk_to_message,
)
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.messages.block_translators import register_translator
from langchain_core.messages.content import ContentBlock
from langchain_core.messages.tool import tool_call_chunk

from smoothllm import Usage
from smoothllm.adapter import Finish, Piece, as_json, finish_of, readable_text

_FINISH_KEYS = (
    "normalized_finish_reason",
    "finish_reason",
    "stop_reason",
    "done_reason",
    "stopReason",
)
# The blocks and fields that are read as text, refusal or tool call. All the rest is `hidden`.
_READ = (
    *("text", "text_delta", "refusal", "parsed", "tool_use", "input_json_delta"),
    *("tool_call", "tool_calls", "tool_call_chunk", "function_call"),
)


def as_message(output: Any) -> AIMessage:
    if isinstance(output, AIMessage):
        return output
    if isinstance(output, str):
        return AIMessageChunk(content=output)
    kind = AIMessageChunk if isinstance(output, BaseMessageChunk) else AIMessage
    return kind(**output.model_dump(include={"content", "additional_kwargs", "response_metadata"}))


def is_finished(message: AIMessage) -> bool:
    metadata = message.response_metadata
    return bool(_finish(metadata) or metadata.get("finish_state"))


def _finish(metadata: Mapping[str, Any]) -> Finish | None:
    """LangChain's own word for the reason is vague, and the provider's may be in a detail."""
    own, *others = map(metadata.get, _FINISH_KEYS)
    if detail := (metadata.get("incomplete_details") or {}).get("reason"):
        return finish_of(detail)
    ended = metadata.get("status") == "completed" and "completed"
    return finish_of(None if own == "other" and any(others) else own, *others, ended)


def read(message: AIMessage, whole: bool, remote: bool) -> Piece[AIMessage]:
    calls: Sequence[Any]
    if isinstance(message, AIMessageChunk):
        calls = message.tool_call_chunks
    else:
        calls = [*message.tool_calls, *message.invalid_tool_calls]
    extras = message.additional_kwargs
    if legacy := extras.get("function_call"):
        calls = calls or [{"name": legacy.get("name"), "args": legacy.get("arguments")}]
    content = message.content if isinstance(message.content, list) else []
    blocks = [block for block in content if isinstance(block, dict)]
    refusals = [block.get("refusal", "") for block in blocks if block.get("type") == "refusal"]
    refusals += filter(None, [extras.get("refusal")])
    finish = _finish(message.response_metadata)
    if refusals or (message.response_metadata.get("prompt_feedback") or {}).get("block_reason"):
        finish = Finish.REFUSED
    other = [block for block in blocks if block.get("type") not in _READ]
    other += [{key: value} for key, value in extras.items() if value and key not in _READ]
    usage = message.usage_metadata
    return Piece(
        message,
        text=str(message.text),
        refusal="".join(text for text in refusals if isinstance(text, str)),
        tools=tuple(call["name"] for call in calls if call["name"]),
        arguments="".join(as_json(call["args"]) for call in calls),
        hidden=(readable_text(other) or " ") if other else "",
        finish=finish,
        usage=Usage(usage["input_tokens"], usage["output_tokens"]) if usage else None,
        whole=whole,
        remote=remote or bool(message.response_metadata),
    )


def as_chunk(message: AIMessage) -> AIMessageChunk:
    """A released piece as a chunk of the wrapper's stream, which ends and counts for itself."""
    own_id = None if (message.id or "").startswith("lc_") else message.id
    if isinstance(message, AIMessageChunk):
        update = {"id": own_id, "usage_metadata": None, "chunk_position": None}
        return message.model_copy(update=update)
    calls: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
    return AIMessageChunk(
        content=message.content,
        id=own_id,
        name=message.name,
        additional_kwargs=message.additional_kwargs,
        response_metadata=message.response_metadata,
        tool_call_chunks=[
            tool_call_chunk(name=call["name"], args=as_json(call["args"]), id=call["id"], index=at)
            for at, call in enumerate(calls)
        ],
    )


def following(message: AIMessage, replies: int) -> AIMessage:
    """A chunk that can follow other replies' chunks without being merged into their blocks."""

    def shift(block: Any) -> Any:
        numbered = isinstance(block, dict) and isinstance(block.get("index"), int)
        return {**block, "index": block["index"] + 1000 * replies} if numbered else block

    chunk = as_chunk(message)
    content = chunk.content if isinstance(chunk.content, str) else list(map(shift, chunk.content))
    calls = list(map(shift, chunk.tool_call_chunks))
    return chunk.model_copy(update={"content": content, "tool_call_chunks": calls, "id": None})


def assemble(released: Sequence[AIMessage]) -> AIMessage:
    """The released pieces as the one message that an unstreamed request would have given."""
    if len(released) == 1 and not isinstance(released[0], AIMessageChunk):
        own_id = as_chunk(AIMessageChunk(content="", id=released[0].id)).id
        return released[0].model_copy(update={"id": own_id})
    chunks = [AIMessageChunk(content=""), *map(as_chunk, released)]
    merged = add_ai_message_chunks(*chunks, AIMessageChunk(content="", chunk_position="last"))
    message = message_chunk_to_message(merged)
    assert isinstance(message, AIMessage)
    for block in message.content:
        if isinstance(block, dict):
            block.pop("index", None)
    return message


def refusal(text: str, follows_text: bool = False) -> AIMessageChunk:
    """A block as a message. Its content is plain text, which every provider accepts back."""
    metadata = {"finish_reason": "stop", "normalized_finish_reason": "refusal"}
    if not follows_text:
        metadata["model_provider"] = "smoothllm"
    return AIMessageChunk(content=text, response_metadata=metadata)


def _refusal_blocks(message: AIMessage) -> list[ContentBlock]:
    text = str(message.text)
    return [{"type": "text", "text": text}, {"type": "refusal", "refusal": text}] if text else []


# ModelRefusalMiddleware and the like look for a refusal block.
register_translator("smoothllm", _refusal_blocks, _refusal_blocks)
