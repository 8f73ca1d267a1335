"""Tools on a request: steering to one, and keeping server-side ones from copies."""

from collections.abc import Mapping
from typing import Any

from llama_index.core.llms import LLM

from smoothllm.adapter import SERVER_OPTIONS, Steer, runs_on_server, tool_name

Kwargs = Mapping[str, Any]

_TOOL_OPTIONS = ("tools", "tool_choice", "parallel_tool_calls")


def option(llm: LLM, kwargs: Kwargs, name: str) -> Any:
    """A setting, wherever it was given: on the call or on the model."""
    layers = (kwargs, getattr(llm, "additional_kwargs", None) or {}, vars(llm))
    return next((layer[name] for layer in layers if layer.get(name)), None)


def _listed(tools: Any) -> list[Any]:
    return list(tools) if isinstance(tools, list | tuple) else [tools] if tools else []


def has_tools(llm: LLM, kwargs: Kwargs) -> bool:
    return not all(map(runs_on_server, _listed(option(llm, kwargs, "tools"))))


def is_stateful(llm: LLM, kwargs: Kwargs) -> bool:
    tools = _listed(option(llm, kwargs, "tools"))
    return any(option(llm, kwargs, name) for name in SERVER_OPTIONS) or any(
        map(runs_on_server, tools)
    )


def for_copies(llm: LLM, kwargs: Kwargs) -> tuple[LLM, Kwargs]:
    """Without anything that acts or is kept on the provider's side."""
    if not (is_stateful(llm, kwargs) or option(llm, kwargs, "store")):
        return llm, kwargs

    def cleaned(source: Kwargs) -> dict[str, Any]:
        kept = {key: value for key, value in source.items() if key not in SERVER_OPTIONS}
        if kept.get("store"):
            kept["store"] = False
        if isinstance(kept.get("tools"), list):
            kept["tools"] = [tool for tool in kept["tools"] if not runs_on_server(tool)]
        if isinstance(kept.get("additional_kwargs"), dict):
            kept["additional_kwargs"] = _without_empty_tools(cleaned(kept["additional_kwargs"]))
        return kept

    fields = vars(llm)
    twin = llm.model_copy(update=dict.fromkeys(fields) | cleaned(fields))
    if hasattr(twin, "_previous_response_id"):
        twin._previous_response_id = None
    return twin, _without_empty_tools(cleaned(kwargs))


def _without_empty_tools(kwargs: dict[str, Any]) -> dict[str, Any]:
    return (
        kwargs
        if kwargs.get("tools")
        else {k: v for k, v in kwargs.items() if k not in _TOOL_OPTIONS}
    )


def steered(kwargs: Kwargs, steer: Steer) -> Kwargs:
    tools = _listed(kwargs.get("tools"))
    if steer.withhold:
        narrowed = {**kwargs, "tools": [tool for tool in tools if _name(tool) in steer.tools]}
        return _without_empty_tools(narrowed)
    if len(steer.tools) > 1 or not tools:
        return kwargs
    name, spec = next(iter(steer.tools), None), tools[0]
    choice: Any = name or "none"
    if isinstance(spec, Mapping) and "input_schema" in spec:
        choice = {"type": "tool", "name": name} if name else {"type": "none"}
    elif isinstance(spec, Mapping) and name:
        named = {"function": {"name": name}} if "function" in spec else {"name": name}
        choice = {"type": "function", **named}
    return {**kwargs, "tool_choice": choice}


def _name(tool: Any) -> str:
    if isinstance(tool, Mapping):
        return tool_name(tool)
    return str(getattr(getattr(tool, "metadata", tool), "name", ""))
