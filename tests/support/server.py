"""A loopback server that real provider clients talk to. Its script answers by prompt."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass

from aiohttp import web

from .wire import Anthropic, Ollama, OpenAI, Reply, pieces

_FORMATS = {"/v1/messages": Anthropic, "/api/chat": Ollama}


def _text(content):
    if isinstance(content, list):
        return "".join(
            _text(b if isinstance(b, str) else b.get("text") or b.get("content")) for b in content
        )
    return content or ""


@dataclass
class Seen:
    """A request, and what became of it."""

    body: dict
    reply: Reply | None = None
    read: int = 0
    """Input tokens."""
    sent: int = 0
    """Chunks written."""
    hung_up: bool = False
    over: bool = False

    @property
    def messages(self):
        return self.body.get("messages") or [{"role": "user", "content": self.body.get("prompt")}]

    @property
    def text(self):
        turns = (_text(message.get("content")) for message in self.messages)
        return "\n".join([_text(self.body.get("system")), *turns]).strip()

    @property
    def last(self):
        return _text(self.messages[-1].get("content"))

    @property
    def tools(self):
        return [tool.get("function", tool).get("name") for tool in self.body.get("tools") or []]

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
        seen = Seen(await request.json())
        self.seen.append(seen)
        self._open += 1
        self.peak = max(self.peak, self._open)
        try:
            reply = self.script(seen)
            seen.reply = Reply(reply) if isinstance(reply, str) else reply
            seen.read = self._count_tokens(seen.text)
            return await self._respond(request, seen, _FORMATS.get(request.path, OpenAI))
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
            return web.json_response(body, status=reply.status, headers=reply.headers)
        if not seen.body.get("stream"):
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
            await response.write(chunk.encode())
            seen.sent += 1
        return response
