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

from smoothllm.adapter import Edit, Untrusted, edit_data

from ._messages import Prompt, as_text, edit_block, edit_message, in_rendered, is_untrusted

RETRIEVED = ("context_str", "context_msg", "context_messages", "context_list", "context")
# Written by the model or by the framework, from the application's own data.
_TRUSTED = {*RETRIEVED, "existing_answer", "tools_str", "schema", "table_schema", "dialect"}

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

    @property
    def selected(self) -> BasePromptTemplate:
        source = self.source
        return source.select(self.llm) if isinstance(source, SelectorPromptTemplate) else source

    @property
    def variables(self) -> dict[str, Any]:
        # Synthesizers bind the question to the template instead of passing it.
        return {**self.selected.kwargs, **self.arguments}

    def distrusts(self, name: str) -> bool:
        return name not in _TRUSTED if self.names is None else name in self.names

    def untrusted(self, clean: Prompt) -> Untrusted[Prompt]:
        render = self.to_text if isinstance(clean, str) else self.to_messages
        template, variables = self.selected, self.variables
        names = [name for name in variables if self.distrusts(name) and self._shows(name, render)]
        if not names:
            return in_rendered(clean)

        def rebuild(edit: Edit) -> Callable[[], Prompt]:
            noisy = variables | {name: _edit_value(variables[name], edit) for name in names}
            with_history = _edit_history(template, variables, edit)
            return lambda: self._fit(lambda values: render(with_history, **values), noisy, clean)

        return Untrusted(rebuild).then(lambda finish: finish())

    def _shows(self, name: str, render: Render) -> bool:
        """Whether the variable holds text that reaches the prompt, so that noise in it would."""
        template, variables = self.selected, self.variables
        if not Untrusted(lambda edit: _edit_value(variables[name], edit)).parts:
            return False
        if name in template.template_vars and name not in (template.function_mappings or {}):
            return True
        probe = variables | {name: _edit_value(variables[name], lambda text: f"x{text}x")}
        return render(template, **probe) != render(template, **variables)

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
        if not context or len(as_text(prompt).encode()) <= room:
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


def _edit_value(value: Any, edit: Edit) -> Any:
    def special(item: Any) -> Any:
        if isinstance(item, ChatMessage):
            return edit_message(item, edit)
        if isinstance(item, BaseContentBlock):
            return edit_block(item, edit)
        return item if isinstance(item, BaseNode | NodeWithScore) else None

    return edit_data(value, edit, special)


def _edit_history(
    template: BasePromptTemplate, variables: Mapping[str, Any], edit: Edit
) -> BasePromptTemplate:
    """Chat engines paste earlier turns into the template as its own text.

    A user can type a placeholder too, so only the last user turn is taken for the template's.
    """
    if not isinstance(template, ChatPromptTemplate):
        return template
    mapped = (template.template_var_mappings or {}).values()
    names = [*variables, *mapped, *(template.function_mappings or {})]
    placeholder = re.compile(f"(\\{{(?:{'|'.join(map(re.escape, names))})\\}})")

    def around_placeholders(text: str) -> str:
        pieces = placeholder.split(text)
        pieces[::2] = map(edit, pieces[::2])
        return "".join(pieces)

    messages = template.message_templates
    last = max((at for at, message in enumerate(messages) if is_untrusted(message)), default=-1)
    edited = [
        message
        if at == last and placeholder.search(message.content or "")
        else edit_message(message, around_placeholders)
        for at, message in enumerate(messages)
    ]
    return template.model_copy(update={"message_templates": edited})
