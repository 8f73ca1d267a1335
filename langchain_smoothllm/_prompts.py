"""Which text in a LangChain prompt is untrusted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, ChatMessage, convert_to_messages
from langchain_core.prompts import BasePromptTemplate, MessagesPlaceholder

from smoothllm.adapter import Edit, Untrusted, check_names, edit_data

ROLES = ("user", "tool")

_OWN_ROLES = {"ai", "assistant", "model", "AIMessageChunk"}
_TOOL_ROLES = {"tool", "function", "ToolMessageChunk", "FunctionMessageChunk"}
# Where providers' blocks keep text: plain text, tool results, documents and search results.
_TEXT_KEYS = ("text", "content", "output", "title", "context", "toolResult")


@dataclass(frozen=True)
class Sources:
    """The user's choice of what is untrusted."""

    roles: Collection[str]
    template: BasePromptTemplate[Any] | None = None
    variables: Collection[str] = ()

    @classmethod
    def checked(cls, roles: object, template: object, variables: object) -> "Sources":
        checked_roles = check_names("untrusted_roles", roles, (*ROLES, "system"))
        if template is None:
            if variables is not None:
                raise ValueError(
                    "untrusted names a template's variables, so it needs prompt=template. "
                    "To choose among messages, write untrusted_roles=['user']."
                )
            return cls(checked_roles)
        if not isinstance(template, BasePromptTemplate):
            raise TypeError(f"prompt must be a prompt template, not {type(template).__name__}.")
        known = [*template.input_variables, *template.optional_variables]
        names = check_names("untrusted", variables, [*known, *template.partial_variables])
        return cls(checked_roles, template, names)

    def in_messages(self, messages: Sequence[BaseMessage]) -> Untrusted[list[BaseMessage]]:
        return Untrusted(lambda edit: [self._edit_by_role(message, edit) for message in messages])

    def in_variables(self, values: Mapping[str, Any]) -> Untrusted[list[BaseMessage]]:
        template = self.template
        assert template is not None
        slots = getattr(template, "messages", [])
        histories = {slot.variable_name for slot in slots if isinstance(slot, MessagesPlaceholder)}

        def rebuild(edit: Edit) -> list[BaseMessage]:
            edited = dict(values)
            for name, value in values.items():
                if name in histories:
                    edited[name] = [self._edit_by_role(m, edit) for m in convert_to_messages(value)]
                elif name in self.variables:
                    edited[name] = edit_data(value, edit, lambda item: _edit_object(item, edit))
            return template.format_prompt(**edited).to_messages()

        return Untrusted(rebuild)

    def _edit_by_role(self, message: BaseMessage, edit: Edit) -> BaseMessage:
        return _edit_message(message, edit) if _role(message) in self.roles else message


def _role(message: BaseMessage) -> str:
    """Any role that is not known to be the application's or the model's counts as the user's."""
    role = message.role if isinstance(message, ChatMessage) else message.type
    if role in ("system", "developer", "SystemMessageChunk"):
        return "system"
    return "assistant" if role in _OWN_ROLES else "tool" if role in _TOOL_ROLES else "user"


def _edit_object(value: Any, edit: Edit) -> Any:
    if isinstance(value, BaseMessage):
        return _edit_message(value, edit)
    if isinstance(value, Document):
        return value.model_copy(update={"page_content": edit(value.page_content)})
    return None


def _edit_message(message: BaseMessage, edit: Edit) -> BaseMessage:
    return message.model_copy(update={"content": _edit_content(message.content, edit)})


def _edit_content(content: Any, edit: Edit) -> Any:
    if isinstance(content, str):
        return edit(content)
    if isinstance(content, list):
        return [_edit_content(block, edit) for block in content]
    if not isinstance(content, dict):
        return content
    block = dict(content)
    for key, value in content.items():
        if key == "json":
            block[key] = edit_data(value, edit)
        elif (
            key in _TEXT_KEYS
            or (key in ("source", "value") and isinstance(value, dict))
            or (key == "data" and content.get("type") == "text")
        ):
            block[key] = _edit_content(value, edit)
    return block
