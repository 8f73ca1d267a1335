"""Responses that wait for their release.

Each response of a stream holds the whole reply so far, so keeping them all would take memory in
the square of its length. The latest are kept whole, and the others as their text.
"""

from collections import deque
from dataclasses import dataclass

from llama_index.core.base.llms.types import ChatMessage, ChatResponse, CompletionResponse

Response = ChatResponse | CompletionResponse

_KEPT_BYTES = 4_000_000
_BYTES_BESIDE_TEXT = 4000


class Backlog:
    """For one request."""

    def __init__(self) -> None:
        self.text = ""
        self._whole: deque[tuple[Held, int]] = deque()
        self._bytes = 0

    def hold(self, response: Response, hidden_chars: int = 0) -> "Held":
        """`text` must already include this response's."""
        thought = response.additional_kwargs.get("thinking_delta")
        is_chat = isinstance(response, ChatResponse)
        held = Held(response, self, len(self.text), response.delta, thought, is_chat)
        self._whole.append((held, size := len(self.text) + hidden_chars + _BYTES_BESIDE_TEXT))
        self._bytes += size
        while self._bytes > _KEPT_BYTES and len(self._whole) > 2:
            oldest, size = self._whole.popleft()
            oldest.whole, self._bytes = None, self._bytes - size
        return held


@dataclass(slots=True)
class Held:
    whole: Response | None
    backlog: Backlog
    end: int
    delta: str | None
    thought: str | None
    is_chat: bool

    @property
    def response(self) -> Response:
        if (whole := self.whole) is not None:
            return whole
        response = made(self.backlog.text[: self.end], self.delta, self.is_chat)
        if self.thought:
            response.additional_kwargs["thinking_delta"] = self.thought
        return response


def made(text: str, delta: str | None, chat: bool) -> Response:
    if chat:
        return ChatResponse(message=ChatMessage(role="assistant", content=text), delta=delta)
    return CompletionResponse(text=text, delta=delta)
