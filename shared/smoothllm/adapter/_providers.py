"""Facts about providers' APIs that every adapter needs."""

from collections.abc import Mapping
from typing import Any

REFUSED_FINISH_REASONS = frozenset(
    {"refusal", "content_filter", "content_filtered", "guardrail_intervened"}
    | {"safety", "prohibited_content", "blocklist", "spii"}
)

SERVER_OPTIONS = (
    *("conversation", "previous_response_id", "use_previous_response_id"),
    *("track_previous_responses", "built_in_tools", "web_search_options"),
    *("mcp_servers", "container", "reuse_last_container"),
)
"""Settings with which a request acts, or is remembered, on the provider's side."""

_CLIENT_TOOL_TYPES = (
    *("function", "custom", "namespace", "computer", "local_shell", "apply_patch"),
    *("bash", "text_editor", "memory", "object"),
)
_SERVER_TOOL_KEYS = {"google_search", "google_search_retrieval", "code_execution", "url_context"}


def runs_on_server(tool: Any) -> bool:
    """Whether the provider runs this tool itself. An unknown type of tool is assumed to."""
    if not isinstance(tool, Mapping):
        return False
    kind = tool.get("type")
    if isinstance(kind, str):
        return not kind.startswith(_CLIENT_TOOL_TYPES)
    return bool(_SERVER_TOOL_KEYS & tool.keys())


def tool_name(spec: Mapping[str, Any]) -> str:
    spec = spec.get("function", spec)
    return str(spec.get("name") or spec.get("title") or spec.get("type"))


def forces_a_tool(tool_choice: Any) -> bool:
    kind = tool_choice.get("type") if isinstance(tool_choice, Mapping) else tool_choice
    return bool(tool_choice) and kind not in ("auto", "none")
