"""The wire formats of OpenAI's Responses API, Gemini and Bedrock Converse."""

import json
import struct
import zlib

from .wire import pieces, sse


class Responses:
    @staticmethod
    def whole(reply, body, read):
        output = []
        if reply.reasoning:
            summary = [{"type": "summary_text", "text": reply.reasoning}]
            output.append({"type": "reasoning", "id": f"rs_{reply.id}", "summary": summary})
            output[0]["encrypted_content"] = "sealed"
        if reply.text or reply.refusal:
            part = {"type": "output_text", "text": reply.text, "annotations": []}
            part = {"type": "refusal", "refusal": reply.refusal} if reply.refusal else part
            message = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant"}
            output.append(message | {"status": "completed", "content": [part]})
        for at, (name, arguments) in enumerate(reply.calls):
            call = {"type": "function_call", "id": f"fc_{at}", "call_id": f"call_{reply.id}_{at}"}
            output.append(call | {"name": name, "arguments": json.dumps(arguments)})
        reason = reply.reason(None, None, "content_filter", "max_output_tokens")
        usage = {"input_tokens": read, "output_tokens": reply.tokens}
        usage["total_tokens"] = read + reply.tokens
        usage["input_tokens_details"] = {"cached_tokens": 0}
        usage["output_tokens_details"] = {"reasoning_tokens": 0}
        return {
            **{"id": f"resp_{reply.id}", "object": "response", "created_at": 1},
            **{"model": body["model"], "parallel_tool_calls": True, "tool_choice": "auto"},
            "tools": [],
            "text": body.get("text"),
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "output": output,
            "usage": usage,
        }

    @classmethod
    def stream(cls, reply, body, read):
        def event(kind, **data):
            return sse(
                {"type": f"response.{kind}", "sequence_number": 0, **data}, f"response.{kind}"
            )

        whole = cls.whole(reply, body, read)
        opening = {"status": "in_progress", "output": [], "incomplete_details": None, "usage": None}
        yield event("created", response=whole | opening)
        for index, item in enumerate(whole["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            empty = {
                key: type(item[key])() for key in ("content", "summary", "arguments") if key in item
            }
            yield event("output_item.added", output_index=index, item=item | empty)
            if item["type"] == "reasoning":
                kind, text, at = (
                    "reasoning_summary_text",
                    reply.reasoning,
                    at | {"summary_index": 0},
                )
            elif item["type"] == "message":
                kind = "refusal" if reply.refusal else "output_text"
                text, at = reply.refusal or reply.text, at | {"content_index": 0, "logprobs": []}
            else:
                kind, text = "function_call_arguments", item["arguments"]
            yield from (event(f"{kind}.delta", delta=piece, **at) for piece in pieces(text))
            done = {"text": text, "refusal": text, "arguments": text, "name": item.get("name")}
            yield event(f"{kind}.done", **at, **done)
            yield event("output_item.done", output_index=index, item=item)
        yield event(whole["status"], response=whole)


class Gemini:
    @staticmethod
    def _frame(reply, parts, **more):
        candidate = {
            "index": 0,
            **({"content": {"role": "model", "parts": parts}} if parts else {}),
        }
        return {"candidates": [candidate | more], "modelVersion": "gemini", "responseId": reply.id}

    @classmethod
    def _last(cls, reply, parts, read):
        usage = {"promptTokenCount": read, "candidatesTokenCount": reply.tokens}
        reason = reply.reason("STOP", "STOP", "SAFETY", "MAX_TOKENS")
        calls = [
            {"functionCall": {"name": name, "args": arguments, "id": f"call_{reply.id}_{at}"}}
            for at, (name, arguments) in enumerate(reply.calls)
        ]
        frame = cls._frame(reply, parts + calls, finishReason=reason)
        return frame | {"usageMetadata": usage | {"totalTokenCount": read + reply.tokens}}

    @classmethod
    def whole(cls, reply, body, read):
        parts = [{"text": reply.reasoning, "thought": True}, {"text": reply.text}]
        return cls._last(reply, [part for part in parts if part["text"]], read)

    @classmethod
    def stream(cls, reply, body, read):
        parts = [{"text": piece, "thought": True} for piece in pieces(reply.reasoning)]
        parts += [{"text": piece} for piece in pieces(reply.text)]
        # The usual reason comes with the last of the text, and a block in a chunk of its own.
        held = len(parts) if reply.filtered or reply.finish else max(0, len(parts) - 1)
        yield from (sse(cls._frame(reply, [part])) for part in parts[:held])
        yield sse(cls._last(reply, parts[held:], read))

    @staticmethod
    def error(status, error):
        name = {429: "RESOURCE_EXHAUSTED", 400: "INVALID_ARGUMENT"}.get(status, "UNAVAILABLE")
        return {"error": {"code": status, "status": name, **error}}, {}


class Bedrock:
    @staticmethod
    def whole(reply, body, read):
        thought = {"reasoningText": {"text": reply.reasoning, "signature": "s"}}
        content = [{"reasoningContent": thought}] if reply.reasoning else []
        content += [{"text": reply.text}] if reply.text else []
        content += [
            {"toolUse": {"toolUseId": f"tool_{reply.id}_{at}", "name": name, "input": arguments}}
            for at, (name, arguments) in enumerate(reply.calls)
        ]
        usage = {"inputTokens": read, "outputTokens": reply.tokens}
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": reply.reason("end_turn", "tool_use", "content_filtered", "max_tokens"),
            "usage": usage | {"totalTokens": read + reply.tokens},
            "metrics": {"latencyMs": 1},
        }

    @classmethod
    def stream(cls, reply, body, read):
        whole = cls.whole(reply, body, read)
        yield _aws_event("messageStart", role="assistant")
        for index, block in enumerate(whole["output"]["message"]["content"]):
            if call := block.get("toolUse"):
                start = {"toolUse": {key: call[key] for key in ("toolUseId", "name")}}
                yield _aws_event("contentBlockStart", contentBlockIndex=index, start=start)
                deltas = [{"toolUse": {"input": p}} for p in pieces(json.dumps(call["input"]))]
            elif "text" in block:
                deltas = [{"text": piece} for piece in pieces(reply.text)]
            else:
                thoughts = [*({"text": p} for p in pieces(reply.reasoning)), {"signature": "s"}]
                deltas = [{"reasoningContent": thought} for thought in thoughts]
            for delta in deltas:
                yield _aws_event("contentBlockDelta", contentBlockIndex=index, delta=delta)
            yield _aws_event("contentBlockStop", contentBlockIndex=index)
        yield _aws_event("messageStop", stopReason=whole["stopReason"])
        yield _aws_event("metadata", usage=whole["usage"], metrics=whole["metrics"])

    @staticmethod
    def error(status, error):
        kinds = {429: "Throttling", 400: "Validation", 403: "AccessDenied"}
        kind = f"{kinds.get(status, 'InternalServer')}Exception"
        return {"message": error["message"]}, {"x-amzn-ErrorType": kind}


def _aws_event(kind, **data):
    """Two lengths and their checksum, string headers, the payload, and a checksum of it all."""
    fields = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    payload = json.dumps(data).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))
