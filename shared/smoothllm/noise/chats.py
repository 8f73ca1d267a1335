"""A chat in a training or prompt file: OpenAI's format, or ShareGPT's."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Slot = tuple[Any, str | int]
"""Where a string sits in a row: the object or list that holds it, and its key or index."""

_LISTS = ("messages", "conversations", "conversation")
_ROLES = {
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "ai", "model", "bot", "bard"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_TEXT_BLOCKS = ("text", "input_text", "output_text")


@dataclass(frozen=True)
class Chat:
    """Its methods raise ValueError for a malformed message."""

    key: str
    messages: list[Any]

    def user_text(self) -> Iterator[Slot]:
        for number, message in enumerate(self.messages, 1):
            if _role(message, number) == "user":
                yield from _slots(message, number)

    def texts(self) -> list[tuple[str, str]]:
        """Each turn's role and text. Anything that this would lose is an error."""
        turns = []
        for number, message in enumerate(self.messages, 1):
            if (role := _role(message, number)) is None or message.get("tool_calls"):
                raise ValueError(f"message {number} is a tool's, or calls one")
            slots = list(_slots(message, number))
            if isinstance(blocks := message.get("content"), list) and len(slots) < len(blocks):
                raise ValueError(f"message {number} has a block that is not text")
            turns.append((role, "\n".join(holder[key] for holder, key in slots)))
        return turns

    def like_it(self, prompt: str, reply: str) -> dict[str, Any]:
        """A row in the same format and with the same system prompt, for another exchange."""
        by_role = {_role(message, 0): message for message in self.messages}
        who, what = ("role", "content") if "role" in self.messages[0] else ("from", "value")
        usual = {"user": "human", "assistant": "gpt"} if who == "from" else {}
        turns = [
            {who: by_role[role][who] if role in by_role else usual.get(role, role), what: text}
            for role, text in (("user", prompt), ("assistant", reply))
        ]
        return {self.key: [by_role["system"], *turns] if "system" in by_role else turns}


def chat_of(row: object) -> Chat | None:
    fields = row if isinstance(row, Mapping) else {}
    key = next((key for key in _LISTS if isinstance(fields.get(key), list) and fields[key]), None)
    return Chat(key, fields[key]) if key else None


def _role(message: object, number: int) -> str | None:
    name = message.get("role", message.get("from")) if isinstance(message, dict) else None
    if not isinstance(name, str):
        raise ValueError(f'message {number} is not an object with a "role"')
    return _ROLES.get(unicodedata.normalize("NFKC", name).strip().casefold())


def _slots(message: dict[str, Any], number: int) -> Iterator[Slot]:
    key = "value" if "value" in message and "content" not in message else "content"
    content = message.get(key)
    if isinstance(content, str):
        yield message, key
        return
    if not isinstance(content, list):
        raise ValueError(f'the "{key}" of message {number} is neither text nor a list')
    for index, block in enumerate(content):
        if isinstance(block, str):
            yield content, index
        elif not isinstance(block, dict):
            raise ValueError(f"block {index + 1} of message {number} is not text or an object")
        elif block.get("type") in _TEXT_BLOCKS or ("type" not in block and "text" in block):
            if not isinstance(block.get("text"), str):
                raise ValueError(f'block {index + 1} of message {number} has no "text" string')
            yield block, "text"
