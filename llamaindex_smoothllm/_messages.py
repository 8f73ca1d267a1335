"""Which text is untrusted in a rendered prompt: all of a string, or the user's and tools' turns."""

from collections.abc import Sequence
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, CitableBlock, MessageRole, TextBlock

from smoothllm.adapter import Edit, Untrusted

Prompt = str | Sequence[ChatMessage]

_OWN_ROLES = {
    *(MessageRole.SYSTEM, MessageRole.DEVELOPER),
    *(MessageRole.ASSISTANT, MessageRole.MODEL, MessageRole.CHATBOT),
}


def in_rendered(prompt: Prompt) -> Untrusted[Prompt]:
    if isinstance(prompt, str):
        return Untrusted(lambda edit: edit(prompt))
    return Untrusted(lambda edit: [edit_message(message, edit) for message in prompt])


def is_untrusted(message: ChatMessage) -> bool:
    return message.role not in _OWN_ROLES


def edit_message(message: ChatMessage, edit: Edit) -> ChatMessage:
    if not is_untrusted(message):
        return message
    return message.model_copy(update={"blocks": [edit_block(b, edit) for b in message.blocks]})


def edit_block(block: Any, edit: Edit) -> Any:
    if isinstance(block, TextBlock):
        return block.model_copy(update={"text": edit(block.text)})
    if isinstance(block, CitableBlock):
        content = [edit_block(inner, edit) for inner in block.content]
        return block.model_copy(update={"title": edit(block.title), "content": content})
    return block


def as_text(prompt: Prompt) -> str:
    return prompt if isinstance(prompt, str) else "\n".join(m.content or "" for m in prompt)
