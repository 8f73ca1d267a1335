"""A loopback server that real provider clients talk to. Its script answers by prompt."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass

from aiohttp import web

from .wire import Anthropic, Ollama, OpenAI, Reply, pieces
from .wire_more import Bedrock, Gemini, Responses

_FORMATS = {"/v1/messages": Anthropic, "/api/chat": Ollama, "/responses": Responses}
_FORMATS |= {"enerateContent": Gemini, "/converse": Bedrock}
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")
_LIMITS += ("maxTokens", "maxOutputTokens")


def _text(content):
    """Of a message, a block or a list of them, in any provider's format."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict):
        keys = ("text", "content", "parts", "output", "toolResult", "functionResponse", "response")
        return _text(next(filter(None, map(content.get, (*keys, "result"))), ""))
    return content or ""


@dataclass
class Seen:
    """A request, and what became of it."""

    body: dict
    path: str = ""
    reply: Reply | None = None
    read: int = 0
    """Input tokens."""
    sent: int = 0
    """Chunks written."""
    hung_up: bool = False
    over: bool = False

    @property
    def messages(self):
        body = self.body
        turns = (
            body.get("messages") or body.get("contents") or body.get("input") or body.get("prompt")
        )
        return turns if isinstance(turns, list) else [{"role": "user", "content": turns}]

    @property
    def text(self):
        system = self.body.get("system") or self.body.get("systemInstruction")
        return "\n".join(map(_text, [system, *self.messages])).strip()

    @property
    def last(self):
        return _text(self.messages[-1])

    @property
    def streamed(self):
        return bool(self.body.get("stream")) or "stream" in self.path.lower()

    @property
    def limit(self):
        """On the reply's tokens."""
        nested = map(self.body.get, ("options", "inferenceConfig", "generationConfig"))
        found = (each.get(key) for each in (self.body, *filter(None, nested)) for key in _LIMITS)
        return next(filter(None, found), None)

    @property
    def tools(self):
        tools = self.body.get("tools") or self.body.get("toolConfig", {}).get("tools") or []
        flat = [each for tool in tools for each in tool.get("functionDeclarations", [tool])]
        return [(tool.get("function") or tool.get("toolSpec") or tool).get("name") for tool in flat]

    @property
    def choice(self):
        """The forced tool's name, "none", "any" or None."""
        choice = self.body.get("tool_choice")
        if isinstance(choice, dict):
            choice = choice.get("function", choice).get("name") or choice["type"]
        return {"auto": None, "required": "any"}.get(choice, choice)


class Server:
    def __init__(self, script=None, count_tokens=lambda text: len(pieces(text))):
        self.script, self.seen, self.peak = script, [], 0
        self._count_tokens, self._open = count_tokens, 0
        self.heeds_limits = True

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def reset(self, script):
        self.script, self.seen, self.peak = script, [], 0

    def settle(self):
        """Wait for every request to finish or be hung up on, and return them."""
        end = time.monotonic() + 20
        while self._open:
            assert time.monotonic() < end, "a connection was left open"
            time.sleep(0.005)
        return self.seen

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _handle(self, request):
        seen = Seen(await request.json(), request.path)
        wire = next((form for end, form in _FORMATS.items() if end in request.path), OpenAI)
        self.seen.append(seen)
        self._open += 1
        self.peak = max(self.peak, self._open)
        try:
            reply = self.script(seen)
            reply = Reply(reply) if isinstance(reply, str) else reply
            seen.reply = reply.within(seen.limit if self.heeds_limits else None)
            seen.read = self._count_tokens(seen.text)
            return await self._respond(request, seen, wire)
        except (asyncio.CancelledError, ConnectionError):
            seen.hung_up = True
            raise asyncio.CancelledError from None
        finally:
            seen.over = True
            self._open -= 1

    async def _respond(self, request, seen, wire):
        reply = seen.reply
        await asyncio.sleep(reply.wait)
        if reply.status != 200:
            error = {"message": "scripted failure", "type": "error", **reply.error}
            body = {"error": json.dumps(error) if wire is Ollama else error}
            body, headers = getattr(wire, "error", lambda *_: (body, {}))(reply.status, error)
            return web.json_response(body, status=reply.status, headers=headers | reply.headers)
        if not seen.streamed:
            await asyncio.sleep(reply.pace * reply.tokens)
            if reply.drop_after is not None:
                request.transport.abort()
            seen.sent = reply.tokens
            return web.json_response(wire.whole(reply, seen.body, seen.read))

        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        began = time.monotonic()
        for chunk in wire.stream(reply, seen.body, seen.read):
            if seen.sent == reply.drop_after:
                if not reply.drop_quietly:
                    request.transport.close()
                break
            while reply.hold and seen.sent == reply.hold[0] and not reply.hold[1].is_set():
                await asyncio.sleep(0.005)
            if reply.pace:
                await asyncio.sleep(began + reply.pace * seen.sent - time.monotonic())
            await response.write(chunk if isinstance(chunk, bytes) else chunk.encode())
            seen.sent += 1
        return response
