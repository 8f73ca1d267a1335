"""The wire formats of OpenAI, Anthropic and Ollama, for the scripted server."""

import json
from dataclasses import dataclass, field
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
    """OpenAI's finish reason, if it is not the usual one."""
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


def pieces(text):
    return [text[at : at + CHUNK] for at in range(0, len(text), CHUNK)]


def _sse(data, event=None):
    return (f"event: {event}\n" if event else "") + f"data: {json.dumps(data)}\n\n"


class OpenAI:
    @staticmethod
    def _frame(reply, body, read):
        usage = {"prompt_tokens": read, "completion_tokens": reply.tokens}
        finish = "content_filter" if reply.filtered else "tool_calls" if reply.calls else "stop"
        head = {"id": f"chatcmpl-{uuid4().hex}", "created": 1, "model": body["model"]}
        return head, reply.finish or finish, usage | {"total_tokens": read + reply.tokens}

    @classmethod
    def whole(cls, reply, body, read):
        head, finish, usage = cls._frame(reply, body, read)
        message = {"role": "assistant", "content": reply.text or None}
        message["refusal"] = reply.refusal or None
        if reply.calls:
            message["tool_calls"] = [
                {
                    "id": f"call_{uuid4().hex}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for name, arguments in reply.calls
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
            return _sse(head | {"choices": [choice]})

        if reply.refusal:
            yield chunk(role="assistant", content=None, refusal=reply.refusal)
        else:
            yield chunk(role="assistant", content="")
        yield from (chunk(reasoning_content=piece) for piece in pieces(reply.reasoning))
        yield from (chunk(content=piece) for piece in pieces(reply.text))
        for index, (name, arguments) in enumerate(reply.calls):
            call = {"index": index, "id": f"call_{uuid4().hex}", "type": "function"}
            yield chunk(tool_calls=[call | {"function": {"name": name, "arguments": ""}}])
            for piece in pieces(json.dumps(arguments)):
                yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        yield chunk(finish)
        if (body.get("stream_options") or {}).get("include_usage"):
            yield _sse(head | {"choices": [], "usage": usage})
        yield "data: [DONE]\n\n"


class Anthropic:
    @staticmethod
    def whole(reply, body, read):
        content = [{"type": "text", "text": reply.text}] if reply.text else []
        if reply.reasoning:
            content.insert(0, {"type": "thinking", "thinking": reply.reasoning, "signature": "s"})
        content += [
            {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": arguments}
            for name, arguments in reply.calls
        ]
        refused = reply.refusal or reply.filtered
        return {
            "id": f"msg_{uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "refusal" if refused else "tool_use" if reply.calls else "end_turn",
            "usage": {"input_tokens": read, "output_tokens": reply.tokens},
        }

    @classmethod
    def stream(cls, reply, body, read):
        def event(kind, **data):
            return _sse({"type": kind, **data}, kind)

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
            "message": {"role": "assistant", "content": reply.text, "tool_calls": calls},
            "done": True,
            "done_reason": "stop",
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
