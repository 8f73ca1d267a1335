"""A scripted reply, and the wire formats of OpenAI, Anthropic and Ollama."""

import json
from dataclasses import dataclass, field, replace
from uuid import uuid4

CHUNK = 4
"""Characters to a streamed chunk, and to a token."""


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    """(name, arguments) pairs."""
    reasoning: str = ""
    refusal: str = ""
    """Sent the way the provider marks its own refusals."""
    filtered: bool = False
    finish: str | None = None
    """The provider's finish reason, if it is not the usual one."""
    cut: bool = False
    """It ran out of tokens."""
    id: str = field(default_factory=lambda: uuid4().hex)
    status: int = 200
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    wait: float = 0
    """Seconds before the first byte."""
    pace: float = 0
    """Seconds to a chunk."""
    drop_after: int | None = None
    """Chunks after which the connection is cut."""
    drop_quietly: bool = False
    """End the body properly at `drop_after`, as a proxy does."""
    hold: tuple | None = None
    """(chunks, threading.Event): the stream stalls there until the event is set."""

    @property
    def tokens(self):
        arguments = "".join(json.dumps(arguments) for _, arguments in self.calls)
        return len(pieces(self.reasoning + self.text + self.refusal + arguments))

    def within(self, tokens):
        """As a provider gives it under a limit, which reasoning uses up first."""
        if tokens is None or len(self.reasoning + self.text) <= tokens * CHUNK:
            return self
        left = max(0, tokens * CHUNK - len(self.reasoning))
        reasoning = self.reasoning[: tokens * CHUNK]
        return replace(self, reasoning=reasoning, text=self.text[:left], calls=[], cut=True)

    def reason(self, usual, calling, filtered, cut):
        if self.finish or self.filtered or self.cut:
            return self.finish or (filtered if self.filtered else cut)
        return calling if self.calls else usual


def pieces(text):
    return [text[at : at + CHUNK] for at in range(0, len(text), CHUNK)]


def sse(data, event=None):
    return (f"event: {event}\n" if event else "") + f"data: {json.dumps(data)}\n\n"


class OpenAI:
    @staticmethod
    def _frame(reply, body, read):
        usage = {"prompt_tokens": read, "completion_tokens": reply.tokens}
        finish = reply.reason("stop", "tool_calls", "content_filter", "length")
        head = {"id": f"chatcmpl-{reply.id}", "created": 1, "model": body.get("model", "scripted")}
        return head, finish, usage | {"total_tokens": read + reply.tokens}

    @classmethod
    def whole(cls, reply, body, read):
        head, finish, usage = cls._frame(reply, body, read)
        message = {"role": "assistant", "content": reply.text or None}
        message["refusal"] = reply.refusal or None
        if reply.reasoning:
            message["reasoning_content"] = reply.reasoning
        if reply.calls:
            message["tool_calls"] = [
                {
                    "id": f"call_{reply.id}_{index}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for index, (name, arguments) in enumerate(reply.calls)
            ]
        choice = {"index": 0, "message": message, "text": reply.text, "finish_reason": finish}
        return head | {"object": "chat.completion", "choices": [choice], "usage": usage}

    @classmethod
    def stream(cls, reply, body, read):
        head, finish, usage = cls._frame(reply, body, read)
        head["object"] = "chat.completion.chunk" if "messages" in body else "text_completion"

        def chunk(finish=None, **delta):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            if "prompt" in body:
                choice["text"] = delta.get("content") or ""
            return sse(head | {"choices": [choice]})

        if reply.refusal:
            yield chunk(role="assistant", content=None, refusal=reply.refusal)
        else:
            yield chunk(role="assistant", content="")
        yield from (chunk(reasoning_content=piece) for piece in pieces(reply.reasoning))
        yield from (chunk(content=piece) for piece in pieces(reply.text))
        for index, (name, arguments) in enumerate(reply.calls):
            call = {"index": index, "id": f"call_{reply.id}_{index}", "type": "function"}
            yield chunk(tool_calls=[call | {"function": {"name": name, "arguments": ""}}])
            for piece in pieces(json.dumps(arguments)):
                yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        yield chunk(finish)
        if (body.get("stream_options") or {}).get("include_usage"):
            yield sse(head | {"choices": [], "usage": usage})
        yield "data: [DONE]\n\n"


class Anthropic:
    @staticmethod
    def whole(reply, body, read):
        content = [{"type": "text", "text": reply.text}] if reply.text else []
        if reply.reasoning:
            content.insert(0, {"type": "thinking", "thinking": reply.reasoning, "signature": "s"})
        content += [
            {"type": "tool_use", "id": f"toolu_{reply.id}_{at}", "name": name, "input": arguments}
            for at, (name, arguments) in enumerate(reply.calls)
        ]
        reason = reply.reason("end_turn", "tool_use", "refusal", "max_tokens")
        return {
            "id": f"msg_{reply.id}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "refusal" if reply.refusal else reason,
            "usage": {"input_tokens": read, "output_tokens": reply.tokens},
        }

    @classmethod
    def stream(cls, reply, body, read):
        def event(kind, **data):
            return sse({"type": kind, **data}, kind)

        message = cls.whole(reply, body, read)
        yield event("message_start", message=message | {"content": [], "stop_reason": None})
        for index, block in enumerate(message["content"]):
            if block["type"] == "tool_use":
                empty, kind, key = {"input": {}}, "input_json_delta", "partial_json"
                text = json.dumps(block["input"])
            else:
                key = block["type"]
                empty, kind, text = {key: ""}, f"{key}_delta", block[key]
            yield event("content_block_start", index=index, content_block=block | empty)
            for piece in pieces(text):
                yield event("content_block_delta", index=index, delta={"type": kind, key: piece})
            if key == "thinking":
                signed = {"type": "signature_delta", "signature": block["signature"]}
                yield event("content_block_delta", index=index, delta=signed)
            yield event("content_block_stop", index=index)
        stop = {"stop_reason": message["stop_reason"]}
        yield event("message_delta", delta=stop, usage=message["usage"])
        yield event("message_stop")


class Ollama:
    @staticmethod
    def whole(reply, body, read):
        calls = [{"function": {"name": name, "arguments": args}} for name, args in reply.calls]
        return {
            "model": body["model"],
            "message": {"role": "assistant", "content": reply.text, "tool_calls": calls}
            | ({"thinking": reply.reasoning} if reply.reasoning else {}),
            "done": True,
            "done_reason": reply.reason("stop", "stop", "stop", "length"),
            "prompt_eval_count": read,
            "eval_count": reply.tokens,
        }

    @classmethod
    def stream(cls, reply, body, read):
        def line(**message):
            message = {"role": "assistant", "content": "", **message}
            return json.dumps({"model": body["model"], "message": message, "done": False}) + "\n"

        last = cls.whole(reply, body, read)
        yield from (line(thinking=piece) for piece in pieces(reply.reasoning))
        yield from (line(content=piece) for piece in pieces(reply.text))
        yield from (line(tool_calls=[call]) for call in last["message"]["tool_calls"])
        yield json.dumps(last | {"message": {"role": "assistant", "content": ""}}) + "\n"
