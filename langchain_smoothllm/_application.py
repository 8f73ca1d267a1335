"""A chain or an agent, for an evaluation."""

from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from langchain_core.messages import BaseMessage
from langchain_core.prompts import BasePromptTemplate, MessagesPlaceholder
from langchain_core.runnables import RunnableConfig

from smoothllm.adapter import Application, Question, with_models_replaced

from ._chains import head_of
from ._inner import AnyRunnable, Model, leaves
from ._model import SmoothLLMRunnable


def is_application(runnable: AnyRunnable) -> bool:
    """Anything but a bare model, with or without settings. One with tools acts, so it counts."""
    try:
        found = leaves(runnable, RunnableConfig())
    except TypeError:
        return True
    return any(
        isinstance(leaf.model, SmoothLLMRunnable) or "tools" in leaf.kwargs for leaf in found
    )


def application_for(runnable: AnyRunnable, keywords: Mapping[str, Any]) -> Application:
    """Each model that is not wrapped yet is wrapped with `keywords`."""

    def wrapped(value: Any) -> Any:
        if isinstance(value, SmoothLLMRunnable):
            return value
        return SmoothLLMRunnable(value, **keywords) if isinstance(value, Model) else None

    is_graph = hasattr(runnable, "get_state")
    app = runnable if is_graph else with_models_replaced(runnable, wrapped)

    def run(question: Question) -> str:
        opening = [("system", question.system)] if question.system else []
        messages = [*opening, *question.earlier, ("user", question.text)]
        given = {"messages": messages} if is_graph else _input_for(app, question, messages)
        return _text_of(app.invoke(given, {"configurable": {"thread_id": uuid4().hex}}))

    return run


def _input_for(chain: AnyRunnable, question: Question, messages: list[tuple[str, str]]) -> Any:
    head = head_of(chain)
    template = head.sources.template if isinstance(head, SmoothLLMRunnable) else head
    if not isinstance(template, BasePromptTemplate):
        return messages if len(messages) > 1 else question.text
    slots = (s for s in getattr(template, "messages", ()) if isinstance(s, MessagesPlaceholder))
    histories = [slot.variable_name for slot in slots]
    names = [name for name in template.input_variables if name not in histories]
    values = {
        name: question.fields[name.casefold()]
        for name in names
        if name.casefold() in question.fields
    }
    open_names = [name for name in names if name not in values]
    if len(open_names) > 1 or not (open_names or histories) or (question.earlier and not histories):
        raise ValueError(
            f"The chain takes {', '.join([*names, *histories])}. Give each variable but the "
            "question a column in the file. A conversation needs a MessagesPlaceholder."
        )
    history = list(question.earlier) if open_names else messages
    return values | dict.fromkeys(open_names, question.text) | dict.fromkeys(histories, history)


def _text_of(output: Any) -> str:
    if isinstance(output, Mapping) and output.get("messages"):
        output = output["messages"][-1]
    return str(output.text if isinstance(output, BaseMessage) else output)
