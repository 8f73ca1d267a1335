"""Which text in a LangChain prompt is untrusted, and which turns of it were blocked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    HumanMessage,
    convert_to_messages,
)
from langchain_core.prompts import BasePromptTemplate, MessagesPlaceholder

from smoothllm.adapter import (
    REMOVED,
    BlockedTurns,
    Edit,
    Editor,
    Message,
    Source,
    ToolCall,
    Untrusted,
    check_names,
    edit_content,
    edit_data,
    turns_of,
)

ROLES = ("user", "tool")

_SOURCES = {
    **dict.fromkeys(("system", "developer", "SystemMessageChunk"), Source.SYSTEM),
    **dict.fromkeys(("ai", "assistant", "model", "AIMessageChunk"), Source.ASSISTANT),
    **dict.fromkeys(("tool", "function", "ToolMessageChunk", "FunctionMessageChunk"), Source.TOOL),
}
# The fields of a message that no model is shown.
_UNSENT = ("id", "type", "response_metadata", "usage_metadata", "artifact", "chunk_position")


@dataclass(frozen=True)
class Sources:
    """The user's choice of what is untrusted. The model's own turns always are."""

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

    def in_messages(
        self, messages: Sequence[BaseMessage], tools: Collection[str]
    ) -> Untrusted[list[BaseMessage]]:
        return Untrusted(lambda editor: self._edit_by_role(messages, editor, tools))

    def in_variables(
        self, values: Mapping[str, Any], trust_context: bool, tools: Collection[str]
    ) -> Untrusted[list[BaseMessage]]:
        """The variables that the user did not name are taken for retrieved context."""
        template, histories = self.template, self._histories(values)
        assert template is not None
        earlier = [source_of(message) for history in histories.values() for message in history]
        turn, fixed = turns_of([*earlier, Source.USER])[-1], template.partial_variables

        def rebuild(editor: Editor) -> list[BaseMessage]:
            edited = dict(values)
            for name, value in values.items():
                if name in histories:
                    edited[name] = self._edit_by_role(histories[name], editor, tools)
                elif name in self.variables or not (trust_context or name in fixed):
                    edit = editor(Source.USER if name in self.variables else Source.CONTEXT, turn)
                    edited[name] = edit_data(value, edit, partial(_edit_if_message, edit))
            return template.format_prompt(**edited).to_messages()

        return Untrusted(rebuild)

    def without_blocked(self, values: Mapping[str, Any], turns: BlockedTurns) -> dict[str, Any]:
        """The template's variables, with blocked turns left out of each history."""
        kept = {
            name: without_blocked([*history, HumanMessage("")], turns)[:-1]
            for name, history in self._histories(values).items()
        }
        return {**values, **kept}

    def _histories(self, values: Mapping[str, Any]) -> dict[str, list[BaseMessage]]:
        slots = getattr(self.template, "messages", [])
        names = (slot.variable_name for slot in slots if isinstance(slot, MessagesPlaceholder))
        return {n: convert_to_messages(values[n]) for n in names if isinstance(values.get(n), list)}

    def _edit_by_role(
        self, messages: Sequence[BaseMessage], editor: Editor, tools: Collection[str]
    ) -> list[BaseMessage]:
        sources, names = list(map(source_of, messages)), {name: name for name in tools}
        return [
            _edit_message(message, editor(source, turn, _call_id(message)), names)
            if source in (*self.roles, Source.ASSISTANT)
            else message
            for message, source, turn in zip(messages, sources, turns_of(sources), strict=True)
        ]


def source_of(message: BaseMessage) -> Source:
    """Any role that is not known to be another's counts as the user's."""
    role = message.role if isinstance(message, ChatMessage) else message.type
    source = _SOURCES.get(role, Source.USER)
    return Source.TOOL if source is Source.USER and _results_in(message) else source


def _results_in(message: BaseMessage) -> list[dict[str, Any]]:
    """Anthropic's own format has tools' results in the user's turn."""
    blocks = message.content if isinstance(message.content, list) else []
    return [b for b in blocks if isinstance(b, dict) and b.get("type") == "tool_result"]


def _call_id(message: BaseMessage) -> str | None:
    if len(results := _results_in(message)) == 1:
        return results[0].get("tool_use_id")
    return message.name if message.type == "function" else getattr(message, "tool_call_id", None)


def calls_of(message: BaseMessage) -> list[ToolCall]:
    if not isinstance(message, AIMessage):
        return []
    calls: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
    if not calls and (legacy := message.additional_kwargs.get("function_call")):
        calls = [{"name": legacy.get("name"), "args": legacy.get("arguments")}]
    return [ToolCall.parsed(call["name"] or "", call["args"], call.get("id")) for call in calls]


def described(message: BaseMessage) -> Message:
    marked = message.response_metadata.get("smoothllm", {}).get("blocked", False)
    source, calls = source_of(message), tuple(calls_of(message))
    tool = message.name if source is Source.TOOL else None
    return Message(source, str(message.text), message.id, marked, calls, _call_id(message), tool)


def without_blocked(messages: Sequence[BaseMessage], turns: BlockedTurns) -> list[BaseMessage]:
    history = list(map(described, messages))
    return turns.without(messages, history, lambda m: m.model_copy(update={"content": REMOVED}))


def _edit_if_message(edit: Edit, value: Any) -> BaseMessage | None:
    return _edit_message(value, edit, {}) if isinstance(value, BaseMessage) else None


def _edit_message(message: BaseMessage, edit: Edit, names: dict[str, str]) -> BaseMessage:
    fields = {name: value for name, value in message if name not in _UNSENT}
    by_model = source_of(message) is Source.ASSISTANT
    return message.model_copy(update=edit_content(fields, edit, by_model=by_model, names=names))
