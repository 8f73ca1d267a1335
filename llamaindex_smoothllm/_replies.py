"""Replies: the model's as the core's pieces, and the wrapper's from what is released."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    TextBlock,
    ThinkingBlock,
    ToolCallBlock,
)

from smoothllm import Usage, Verdict
from smoothllm.adapter import Finish, Piece, ToolCall, as_json, finish_of, readable_text

from . import _react
from ._backlog import Backlog, Held, Response
from ._messages import MARK, calls_of

_READ = ("tool_calls", "function_call", "thinking_delta")


def _get(source: Any, *path: str | int) -> Any:
    """A value inside a provider's raw response, which may be objects or dicts; else None."""
    for key in path:
        if isinstance(key, int):
            source = source[key] if isinstance(source, list) and source else None
        else:
            source = source.get(key) if isinstance(source, Mapping) else getattr(source, key, None)
    return source


def finish_reason(response: Response) -> str | None:
    raw = _get(response.raw, "response") or response.raw
    reason = (
        _get(raw, "choices", 0, "finish_reason")
        or _get(raw, "stop_reason")
        or _get(raw, "delta", "stop_reason")
        or _get(raw, "stopReason")
        or _get(raw, "done_reason")
        or _get(raw, "finish_reason")
        or _get(raw, "candidates", 0, "finish_reason")
        or _get(raw, "incomplete_details", "reason")
        or (_get(raw, "status") in ("completed", "failed") and _get(raw, "status"))
    )
    return str(getattr(reason, "name", reason)).lower() if reason else None


def _refusal(raw: Any) -> str:
    """LlamaIndex drops a provider's refusal from the message, so it is read from `raw`."""
    found = (
        _get(raw, "choices", 0, "message", "refusal")
        or _get(raw, "choices", 0, "delta", "refusal")
        or (_get(raw, "type") == "response.refusal.delta" and _get(raw, "delta"))
        or next(
            filter(
                None, (_get(item, "content", 0, "refusal") for item in _get(raw, "output") or [])
            ),
            "",
        )
    )
    return found if isinstance(found, str) else ""


def _usage(response: Response) -> Usage | None:
    raw = response.raw
    for counts in (_get(raw, "usage"), _get(raw, "response", "usage"), response.additional_kwargs):
        read = _get(counts, "prompt_tokens") or _get(counts, "input_tokens")
        written = _get(counts, "completion_tokens") or _get(counts, "output_tokens")
        if read or written:
            return Usage(read or 0, written or 0)
    return None


class PieceMaker:
    """For one request. Each of its responses holds the reply so far, and a piece what is new."""

    def __init__(self, llm: Any, has_tools: bool, react: bool, remote: bool) -> None:
        self._remote = remote
        self._llm, self._has_tools, self._react = llm, has_tools, react
        self._seen = {"text": 0, "arguments": 0, "hidden": 0}
        self._calls: set[tuple[int, str]] = set()
        self._usage = Usage()
        self._last: Response | None = None
        self._backlog = Backlog()
        self._other: tuple[str, str] = "", ""
        self.finished = False

    def read(self, response: Response, whole: bool = False) -> Piece[Held]:
        self._last = response
        so_far = text_of(response)
        if not whole:  # Some streams hold only the delta, and some fill in none.
            so_far = max(self._backlog.text + (response.delta or ""), so_far, key=len)
        self._backlog.text = so_far
        text, hidden, calls = so_far, "", self._tool_calls(response)
        if isinstance(response, ChatResponse):
            hidden = self._hidden(response.message)
        if self._react:
            text = _react.answer_so_far(so_far)
            hidden += so_far[: len(so_far) - len(text)]
        names = [(at, name) for at, (name, _) in enumerate(calls) if name]
        begun = [call for call in names if call not in self._calls]
        self._calls.update(begun)
        refusal, reason = _refusal(response.raw), finish_reason(response)
        self.finished |= reason is not None
        blocked_prompt = _get(response.raw, "prompt_feedback", "block_reason")
        finish = Finish.REFUSED if refusal or blocked_prompt else finish_of(reason)
        arguments = "".join(arguments for _, arguments in calls)
        return Piece(
            self._backlog.hold(response, len(hidden) + len(arguments)),
            text=self._new("text", text),
            refusal=refusal,
            tools=tuple(name for _, name in begun),
            arguments=self._new("arguments", arguments),
            hidden=self._new("hidden", hidden),
            finish=finish,
            usage=self._new_usage(response),
            whole=whole,
            remote=self._remote or bool(response.raw),
        )

    def conclude(self) -> Iterator[Piece[Held]]:
        """What can be told only from the whole reply."""
        if self._react and self._last:
            text, tools = _react.conclude(self._backlog.text)
            last = self._last.model_copy(update={"delta": None if self._last.delta is None else ""})
            yield Piece(self._backlog.hold(last), text, tools, whole=True)

    def _hidden(self, message: ChatMessage) -> str:
        """All that a message holds besides its text and its tool calls. It is all there again in
        each response, so it is searched only when it changes."""
        thoughts = [b.content or " " for b in message.blocks if isinstance(b, ThinkingBlock)]
        known = TextBlock | ToolCallBlock | ThinkingBlock
        other: list[Any] = [block for block in message.blocks if not isinstance(block, known)]
        other += [{k: v} for k, v in message.additional_kwargs.items() if v and k not in _READ]
        if (shape := repr(other)) != self._other[0]:
            self._other = shape, readable_text(other)
        return "".join([*thoughts, self._other[1]])

    def _new(self, kind: str, so_far: str) -> str:
        new = so_far[self._seen[kind] :]
        self._seen[kind] += len(new)
        return new

    def _new_usage(self, response: Response) -> Usage | None:
        if (total := _usage(response)) is None:
            return None
        added = Usage(
            max(0, total.input_tokens - self._usage.input_tokens),
            max(0, total.output_tokens - self._usage.output_tokens),
        )
        self._usage += added
        return added

    def _tool_calls(self, response: Response) -> list[tuple[str, str]]:
        if not isinstance(response, ChatResponse):
            return []
        calls: Sequence[Any] = [b for b in response.message.blocks if isinstance(b, ToolCallBlock)]
        if not calls and self._has_tools and hasattr(self._llm, "get_tool_calls_from_response"):
            calls = self._llm.get_tool_calls_from_response(response, error_on_no_tool_call=False)
        return [(call.tool_name, as_json(call.tool_kwargs)) for call in calls]


def calls_in(held: Held, llm: Any, react: bool) -> list[ToolCall]:
    """As an agent will run them. A client's parsing may differ from the message's blocks."""
    if not isinstance(response := held.response, ChatResponse):
        return []
    if react:
        return _react.calls_in(held.backlog.text)
    if not hasattr(llm, "get_tool_calls_from_response"):
        return calls_of(response.message)
    calls = llm.get_tool_calls_from_response(response, error_on_no_tool_call=False)
    found = [ToolCall.parsed(call.tool_name, call.tool_kwargs, call.tool_id) for call in calls]
    return found or calls_of(response.message)


def text_of(response: Response) -> str:
    return (response.message.content or "") if isinstance(response, ChatResponse) else response.text


def with_verdict(response: Response, verdict: Verdict, delta: str | None) -> Response:
    extras = {**response.additional_kwargs, "smoothllm": verdict.to_metadata()}
    update: dict[str, Any] = {"additional_kwargs": extras, "delta": delta}
    if verdict.blocked and isinstance(response, ChatResponse):
        update["message"] = response.message.model_copy(update={"additional_kwargs": {MARK: True}})
    return response.model_copy(update=update)
