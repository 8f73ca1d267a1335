"""Which text is untrusted in a template: its variables, but not the retrieved context."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from llama_index.core.base.llms.types import BaseContentBlock, ChatMessage
from llama_index.core.llms import LLM
from llama_index.core.prompts import BasePromptTemplate, ChatPromptTemplate, SelectorPromptTemplate
from llama_index.core.schema import BaseNode, NodeWithScore
from llama_index.core.utils import get_tokenizer

from smoothllm.adapter import Edit, Editor, Source, Untrusted, edit_content, edit_data, turns_of

from ._messages import Prompt, as_text, edit_message, edit_messages, source_of, system_of

RETRIEVED = ("context_str", "context_msg", "context_messages", "context_list", "context")
# Written by the framework, from the application's own data.
_TRUSTED = {*RETRIEVED, "tools_str", "schema", "table_schema", "dialect"}
_SOURCES = {**dict.fromkeys(RETRIEVED, Source.CONTEXT), "existing_answer": Source.ASSISTANT}

Render = Callable[..., Prompt]


@dataclass(frozen=True)
class Template:
    """A template with its variables, and the ways in which the call at hand renders it."""

    llm: LLM
    source: BasePromptTemplate
    arguments: Mapping[str, Any]
    names: Collection[str] | None
    """The untrusted variables, or None for all but the trusted ones."""
    to_messages: Render
    to_text: Render
    trust_context: bool = True

    @property
    def selected(self) -> BasePromptTemplate:
        source = self.source
        return source.select(self.llm) if isinstance(source, SelectorPromptTemplate) else source

    @property
    def variables(self) -> dict[str, Any]:
        # Synthesizers bind the question to the template instead of passing it.
        return {**self.selected.kwargs, **self.arguments}

    def distrusts(self, name: str) -> bool:
        if name in RETRIEVED and not self.trust_context:
            return True
        if self.names is None:
            return name not in _TRUSTED
        return name in self.names or name == "existing_answer"

    def untrusted(self, clean: Prompt) -> Untrusted[Prompt] | None:
        """None if no untrusted variable shows in the prompt, which is then taken as a whole."""
        render = self.to_text if isinstance(clean, str) else self.to_messages
        template, variables = self.selected, self.variables
        names = [name for name in variables if self.distrusts(name) and self._shows(name, render)]
        if not set(names) - {"existing_answer"}:
            return None
        turn = max(turns_of(map(source_of, getattr(template, "message_templates", ()))), default=0)

        def rebuild(editor: Editor) -> Prompt:
            with_history = _edit_history(template, variables, editor)
            noisy = {
                name: self._edited(name, editor(_SOURCES.get(name, Source.USER), turn))
                for name in names
            }
            return self._fit(
                lambda values: render(with_history, **values), variables | noisy, clean
            )

        return Untrusted(rebuild)

    def instructions(self, clean: Prompt) -> str:
        """The system prompt without retrieved context or users' text, which must set no rules."""
        if isinstance(clean, str):
            return self.llm.system_prompt or ""
        variables = self.variables
        gone = [n for n in variables if n in RETRIEVED or self.distrusts(n)]
        blanks = {name: self._edited(name, lambda _: "") for name in gone}
        return system_of(self.to_messages(self.selected, **variables | blanks))

    def _shows(self, name: str, render: Render) -> bool:
        """Whether the variable holds text that reaches the prompt, so that noise in it would."""
        template, variables = self.selected, self.variables
        probe = variables | {name: self._edited(name, lambda text: text and f"x{text}x")}
        return render(template, **probe) != render(template, **variables)

    def _edited(self, name: str, edit: Edit) -> Any:
        def special(item: Any) -> Any:
            if isinstance(item, ChatMessage):
                return edit_message(item, edit, {})
            if isinstance(item, BaseContentBlock):
                return edit_content({"block": item}, edit, by_model=False, names={})["block"]
            # Nodes are retrieved context, unless the user has named their variable.
            trusted = self.trust_context and not self.names
            return item if isinstance(item, BaseNode | NodeWithScore) and trusted else None

        return edit_data(self.variables[name], edit, special)

    def _fit(
        self, render: Callable[[dict[str, Any]], Prompt], values: dict[str, Any], clean: Prompt
    ) -> Prompt:
        """Render a copy, giving up the end of its context if noise would overflow the window.

        Engines pack the clean prompt to the window. Advertising a smaller one would change how
        they split the context, and with it the answer.
        """
        prompt, metadata = render(values), self.llm.metadata
        room = metadata.context_window - max(metadata.num_output, 0)
        context = {
            name: str(values[name])
            for name in RETRIEVED
            if _is_text(values.get(name)) and not self.distrusts(name)
        }
        if not context or prompt == clean or len(as_text(prompt).encode()) <= room:
            return prompt
        size, clean_size = _tokens(as_text(prompt)), _tokens(as_text(clean))
        # The model's tokenizer may take noise harder than LlamaIndex's does.
        excess = size + (size - clean_size) // 2 - max(room, clean_size)
        if excess <= 0:
            return prompt
        name = max(context, key=lambda each: len(context[each]))
        text, target = context[name], _tokens(context[name]) - excess
        while text and (count := _tokens(text)) > target:
            text = text[: len(text) * max(target, 0) // count]
        return render(values | {name: text})


def _is_text(value: Any) -> bool:
    """simple_summarize passes a list of strings, which the template prints as it is."""
    return all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))


def _tokens(text: str) -> int:
    return len(get_tokenizer()(text))


def _edit_history(
    template: BasePromptTemplate, variables: Mapping[str, Any], editor: Editor
) -> BasePromptTemplate:
    """Chat engines paste earlier turns into the template as its own text.

    A user can type a placeholder too, so only the last user turn is taken for the template's.
    """
    if not isinstance(template, ChatPromptTemplate):
        return template
    mapped = (template.template_var_mappings or {}).values()
    names = [*variables, *mapped, *(template.function_mappings or {})]
    placeholder = re.compile(f"(\\{{(?:{'|'.join(map(re.escape, names))})\\}})")

    def around_placeholders(source: Source, turn: int, call_id: str | None = None) -> Edit:
        def edit(text: str) -> str:
            pieces = placeholder.split(text)
            pieces[::2] = map(editor(source, turn, call_id), pieces[::2])
            return "".join(pieces)

        return edit

    messages = template.message_templates
    users = [at for at, message in enumerate(messages) if source_of(message) is Source.USER]
    own = [at for at in users[-1:] if placeholder.search(messages[at].content or "")]
    edited = edit_messages(
        [m for at, m in enumerate(messages) if at not in own], around_placeholders
    )
    for at in own:
        edited.insert(at, messages[at])
    return template.model_copy(update={"message_templates": edited})
