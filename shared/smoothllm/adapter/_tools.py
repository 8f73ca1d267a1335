"""Tools as providers take them: a list, or grouped as Gemini and Bedrock do."""

from collections.abc import Callable, Mapping
from typing import Any

_CLIENT_TYPES = (
    *("function", "custom", "namespace", "computer", "local_shell", "apply_patch"),
    *("bash", "text_editor", "memory", "object"),
)
_CLIENT_KEYS = {"name", "title", "function", "toolSpec", "cachePoint"}
_DECLARATIONS = ("function_declarations", "functionDeclarations")


def tool_name(tool: Any) -> str:
    """The name of a tool, as a provider's specification or as a framework's object."""
    if isinstance(tool, Mapping):
        spec = tool.get("function") or tool.get("toolSpec") or tool
        return str(spec.get("name") or spec.get("title") or spec.get("type"))
    names = (getattr(tool, "name", None), getattr(getattr(tool, "metadata", None), "name", None))
    return str(next(filter(None, names), getattr(tool, "__name__", "")))


def runs_on_server(tool: Any) -> bool:
    """Any specification that is not known to be one that the application runs."""
    if not isinstance(tool, Mapping):
        return isinstance(tool, str)
    kind = tool.get("type")
    return not (kind.startswith(_CLIENT_TYPES) if isinstance(kind, str) else _CLIENT_KEYS & {*tool})


def each_tool(tools: Any) -> list[Any]:
    found: list[Any] = []
    only_tools(tools, found.append)
    return found


def only_tools(tools: Any, keep: Callable[[Any], object]) -> Any:
    """The tools that `keep` accepts, in the shape that they came in. None if there are none."""
    if isinstance(tools, list | tuple):
        return [kept for tool in tools if (kept := only_tools(tool, keep)) is not None] or None
    fields = tools if isinstance(tools, Mapping) else {}
    if "tools" in fields and "type" not in fields:
        kept = only_tools(fields["tools"], keep)
        return kept and {**fields, "tools": kept}
    if hasattr(tools, "function_declarations") or any(key in fields for key in _DECLARATIONS):
        group = {}
        for key, item in dict(tools).items():
            if key in _DECLARATIONS:
                item = only_tools(item, keep)
            if item is not None and (key in _DECLARATIONS or keep({key: item})):
                group[key] = item
        return type(tools)(**group) if group else None
    return tools if tools is not None and keep(tools) else None
