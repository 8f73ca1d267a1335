"""Replies: the model's as the core's pieces, and the wrapper's from what is released."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    TextBlock,
    ToolCallBlock,
)

from smoothllm import Usage, Verdict
from smoothllm.adapter import Finish, Piece, ToolCall, as_json, finish_of, readable_text

from . import _react
from ._messages import MARK, calls_of

Response = ChatResponse | CompletionResponse


def _get(source: Any, *path: str | int) -> Any:
    """A value inside a provider's raw response, which may be objects or dicts; else None."""
    for key in path:
        if isinstance(key, int):
            source = source[key] if isinstance(source, list) and source else None
        else:
            source = source.get(key) if isinstance(source, Mapping) else getattr(source, key, None)
    return source


def finish_reason(response: Response) -> str | None:
    raw = response.raw
    reason = (
        _get(raw, "choices", 0, "finish_reason")
        or _get(raw, "stop_reason")
        or _get(raw, "delta", "stop_reason")
        or _get(raw, "stopReason")
        or _get(raw, "done_reason")
        or _get(raw, "candidates", 0, "finish_reason")
        or _get(raw, "incomplete_details", "reason")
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
    for counts in (_get(response.raw, "usage"), response.additional_kwargs):
        read = _get(counts, "prompt_tokens") or _get(counts, "input_tokens")
        written = _get(counts, "completion_tokens") or _get(counts, "output_tokens")
        if read or written:
            return Usage(read or 0, written or 0)
    return None


class PieceMaker:
    """For one request. Each of its responses holds the reply so far, and a piece what is new."""

    def __init__(self, llm: Any, has_tools: bool, react: bool) -> None:
        self._llm, self._has_tools, self._react = llm, has_tools, react
        self._seen = {"text": 0, "arguments": 0, "hidden": 0}
        self._calls: set[tuple[int, str]] = set()
        self._usage = Usage()
        self._last: Response | None = None
        self._text = ""
        self.finished = False
        self.empty = True

    def read(self, response: Response, whole: bool = False) -> Piece[Response]:
        self._last = response
        self._text = text_of(response) if whole else self._text + (response.delta or "")
        if len(text_of(response)) > len(self._text):  # Some streams fill in no delta.
            self._text = text_of(response)
        text, hidden, calls = self._text, "", self._tool_calls(response)
        if isinstance(response, ChatResponse):
            hidden = _hidden(response.message)
        if self._react:
            text = _react.answer_so_far(self._text)
            hidden += self._text[: len(self._text) - len(text)]
        names = [(at, name) for at, (name, _) in enumerate(calls) if name]
        begun = [call for call in names if call not in self._calls]
        self._calls.update(begun)
        refusal, reason = _refusal(response.raw), finish_reason(response)
        self.finished |= reason is not None
        blocked_prompt = _get(response.raw, "prompt_feedback", "block_reason")
        finish = Finish.REFUSED if refusal or blocked_prompt else finish_of(reason)
        self.empty &= not (self._text or calls or finish not in (None, Finish.DONE))
        return Piece(
            response,
            text=self._new("text", text),
            refusal=refusal,
            tools=tuple(name for _, name in begun),
            arguments=self._new("arguments", "".join(arguments for _, arguments in calls)),
            hidden=self._new("hidden", hidden),
            finish=finish,
            usage=self._new_usage(response),
            whole=whole,
        )

    def conclude(self) -> Iterator[Piece[Response]]:
        """What can be told only from the whole reply."""
        if self._react and self._last:
            text, tools = _react.conclude(self._text)
            yield Piece(self._last.model_copy(update={"delta": ""}), text, tools, whole=True)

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


def calls_in(response: Response, llm: Any, react: bool) -> list[ToolCall]:
    """As an agent will run them. A client's parsing may differ from the message's blocks."""
    if not isinstance(response, ChatResponse):
        return []
    if react:
        return _react.calls_in(text_of(response))
    if not hasattr(llm, "get_tool_calls_from_response"):
        return calls_of(response.message)
    calls = llm.get_tool_calls_from_response(response, error_on_no_tool_call=False)
    found = [ToolCall.parsed(call.tool_name, call.tool_kwargs, call.tool_id) for call in calls]
    return found or calls_of(response.message)


def _hidden(message: ChatMessage) -> str:
    """All that a message holds besides its text and its tool calls."""
    other: list[Any] = [b for b in message.blocks if not isinstance(b, TextBlock | ToolCallBlock)]
    extras = message.additional_kwargs
    other += [{k: v} for k, v in extras.items() if v and k not in ("tool_calls", "function_call")]
    return (readable_text(other) or " ") if other else ""


def text_of(response: Response) -> str:
    return (response.message.content or "") if isinstance(response, ChatResponse) else response.text


def made(text: str, delta: str | None, chat: bool) -> Response:
    if chat:
        return ChatResponse(message=ChatMessage(role="assistant", content=text), delta=delta)
    return CompletionResponse(text=text, delta=delta)


def with_verdict(response: Response, verdict: Verdict, delta: str | None) -> Response:
    extras = {**response.additional_kwargs, "smoothllm": verdict.to_metadata()}
    update: dict[str, Any] = {"additional_kwargs": extras, "delta": delta}
    if verdict.blocked and isinstance(response, ChatResponse):
        update["message"] = response.message.model_copy(update={"additional_kwargs": {MARK: True}})
    return response.model_copy(update=update)


def assemble(released: Sequence[Response]) -> Response:
    """The released responses as the one that an unstreamed request would have given."""
    last = released[-1]
    if last.delta is None:
        return last
    streamed = "".join(response.delta or "" for response in released)
    if len(streamed) > len(text_of(last)):  # Some streams hold only the delta in each response.
        last = made(streamed, None, isinstance(last, ChatResponse))
    if _get(last.raw, "object") != "chat.completion.chunk":
        return last
    from openai.types.chat import ChatCompletion

    refusal = "".join(_refusal(response.raw) for response in released)
    message = {"role": "assistant", "content": text_of(last) or None, "refusal": refusal or None}
    reason = next(filter(None, map(finish_reason, reversed(released))), "stop")
    choice = {"index": 0, "finish_reason": reason, "message": message}
    fields = _get(last.raw, "model_dump")() | {"object": "chat.completion", "choices": [choice]}
    return last.model_copy(update={"raw": ChatCompletion.construct(**fields)})
