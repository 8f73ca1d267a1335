"""A chain or an agent, for an evaluation."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

from langchain_core.messages import BaseMessage
from langchain_core.prompts import MessagesPlaceholder
from langchain_core.runnables import RunnableConfig

from smoothllm import Smoother
from smoothllm.adapter import Application, Question, all_parts, guarded, run_async

from ._chains import head_of
from ._inner import AnyRunnable, Model, leaves
from ._model import SmoothLLMRunnable

_QUESTION_KEYS = ("question", "input", "query", "prompt")
_ANSWER_KEYS = ("answer", "output", "result", "response", "generation", "text", "messages")


def is_application(runnable: AnyRunnable) -> bool:
    """Anything but a bare model, with or without settings. One with tools acts, so it counts."""
    try:
        found = leaves(runnable, RunnableConfig())
    except TypeError:
        return True
    return any(
        isinstance(leaf.model, SmoothLLMRunnable) or "tools" in leaf.kwargs for leaf in found
    )


def wrap_if_model(part: Any, keywords: Mapping[str, Any]) -> SmoothLLMRunnable | None:
    is_model = isinstance(part, Model) or type(part).__name__ == "_ConfigurableModel"
    return SmoothLLMRunnable(part, **keywords) if is_model else None


def application_for(runnable: Any, keywords: Mapping[str, Any]) -> Application:
    """If it has no guard of its own, its models are wrapped with `keywords`."""
    wrap = partial(wrap_if_model, keywords=keywords)
    if is_graph := hasattr(runnable, "get_state"):
        runnable = runnable.copy({"checkpointer": None})  # Trials stay out of the real threads.
    app = guarded(runnable, lambda part: isinstance(part, Smoother), wrap)
    parts = [part for _, part in all_parts(app, lambda *_: False)]
    is_async = any(map(_is_only_async, parts))
    slots = {part.variable_name for part in parts if isinstance(part, MessagesPlaceholder)}
    names = _state_of(app) if is_graph else _variables_of(app)
    histories = [name for name in names if name in {*slots, "messages"}]

    def run(question: Question) -> str:
        given = _input_for(question, names, histories, needs_all=not is_graph)
        config = {"configurable": dict.fromkeys(("thread_id", "session_id"), uuid4().hex)}
        output = run_async(app.ainvoke(given, config)) if is_async else app.invoke(given, config)
        return _text_of(output, given if isinstance(given, dict) else {})

    return run


def _is_only_async(part: Any) -> bool:
    """A node, a step or a tool that `invoke` cannot run."""
    if hasattr(type(part), "awrap_model_call"):
        own = vars(type(part))
        hooks = ("wrap_model_call", "wrap_tool_call")
        return any(f"a{hook}" in own and hook not in own for hook in hooks)
    fields = getattr(part, "__dict__", {}) if hasattr(type(part), "ainvoke") else {}
    return not fields.get("func") and bool(fields.get("afunc") or fields.get("coroutine"))


def _state_of(graph: Any) -> list[str]:
    if (builder := getattr(graph, "builder", None)) is None:  # It was made from a function.
        return []
    names = list(builder.schemas[builder.input_schema])
    asks = any(name in _QUESTION_KEYS for name in names)
    return names if asks or "messages" not in names else ["messages"]


def _variables_of(chain: AnyRunnable) -> list[str]:
    """None at all for a chain that takes text or messages."""
    head = head_of(chain)
    template = head.sources.template if isinstance(head, SmoothLLMRunnable) else None
    schema = (template or chain).get_input_jsonschema()
    return [name for name in schema.get("properties", ()) if name != "root"]


def _input_for(
    question: Question, names: Sequence[str], histories: Sequence[str], needs_all: bool
) -> Any:
    """A graph's state also has fields that its nodes fill in, but a chain `needs_all`."""
    opening = [("system", question.system)] if question.system else []
    earlier = [*opening, *question.earlier]
    messages = [*earlier, ("user", question.text)]
    if not names:
        return messages if earlier else question.text
    texts = [name for name in names if name not in histories]
    values = {n: question.fields[n.casefold()] for n in texts if n.casefold() in question.fields}
    left = [name for name in texts if name not in values]
    asked = left if needs_all else [name for name in _QUESTION_KEYS if name in left][:1] or left[:1]
    if len(asked) > 1 or not (asked or histories) or (earlier and not histories):
        raise ValueError(
            f"The application takes {', '.join(names)}. Give each but the question a column in "
            "the file. A conversation or a system prompt needs a variable that takes messages."
        )
    history = earlier if asked else messages
    return values | dict.fromkeys(asked, question.text) | dict.fromkeys(histories, history)


def _text_of(output: Any, given: Mapping[str, Any]) -> str:
    """Without what differs in each run, such as a message's id and verdict."""
    if isinstance(output, BaseMessage):
        return str(output.text)
    if isinstance(output, Mapping):
        new = {key: value for key, value in output.items() if value != given.get(key)}
        if key := next((key for key in _ANSWER_KEYS if new.get(key)), None):
            return _text_of(new[key][-1] if key == "messages" else new[key], {})
        return "\n".join(f"{key}: {_text_of(value, {})}" for key, value in new.items())
    if isinstance(output, list):
        return "\n".join(_text_of(item, {}) for item in output)
    return str(output)
