"""Which text is untrusted in a rendered prompt: all of a string, or all but the system's turns."""

from collections.abc import Collection, Sequence

from llama_index.core.base.llms.types import ChatMessage, MessageRole

from smoothllm.adapter import Edit, Editor, Source, Untrusted, edit_content, turns_of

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


def in_rendered(prompt: Prompt, tools: Collection[str] = ()) -> Untrusted[Prompt]:
    if isinstance(prompt, str):
        return Untrusted(lambda editor: editor(Source.USER, 0)(prompt))
    return Untrusted(lambda editor: edit_messages(prompt, editor, tools))


def edit_messages(
    messages: Sequence[ChatMessage], editor: Editor, tools: Collection[str] = ()
) -> list[ChatMessage]:
    sources, names = list(map(source_of, messages)), {name: name for name in tools}
    return [
        message if source is Source.SYSTEM else edit_message(message, editor(source, turn), names)
        for message, source, turn in zip(messages, sources, turns_of(sources), strict=True)
    ]


def edit_message(message: ChatMessage, edit: Edit, names: dict[str, str]) -> ChatMessage:
    by_model = source_of(message) is Source.ASSISTANT
    fields = edit_content(dict(message), edit, by_model=by_model, names=names)
    return message.model_copy(update=fields)


def system_of(prompt: Prompt) -> str:
    messages = [] if isinstance(prompt, str) else prompt
    return as_text([message for message in messages if source_of(message) is Source.SYSTEM])


def as_text(prompt: Prompt) -> str:
    return prompt if isinstance(prompt, str) else "\n".join(m.content or "" for m in prompt)
