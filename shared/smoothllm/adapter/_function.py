"""The adapter for a plain function from prompt to reply."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterator
from contextlib import closing, nullcontext
from typing import Any

from smoothllm.adapter._exchange import Exchange, Piece, Request
from smoothllm.adapter._segments import Segment
from smoothllm.runtime.hooks import function_hook


class FunctionExchange(Exchange[str]):
    def __init__(self, ask: Callable[[str], Any], prompt: str) -> None:
        if not isinstance(prompt, str):
            raise TypeError(f"prompt must be a str, not {type(prompt).__name__}.")
        if not callable(ask):
            raise TypeError(f"ask must be a function of the prompt, not {type(ask).__name__}.")
        self._ask = function_hook(ask, "ask")
        self.segments = [Segment(prompt)]

    def send(self, request: Request) -> Generator[Piece[str], None, None]:
        reply = self._ask.call(request.parts[0])
        if not isinstance(reply, Iterator):
            yield _piece(reply, whole=True)
            return
        with closing(reply) if isinstance(reply, Generator) else nullcontext():
            yield from map(_piece, reply)

    async def asend(self, request: Request) -> AsyncGenerator[Piece[str], None]:
        reply = await self._ask.acall(request.parts[0])
        if isinstance(reply, AsyncIterable):
            async for text in reply:
                yield _piece(text)
        elif isinstance(reply, Iterator):
            while (piece := await asyncio.to_thread(next, map(_piece, reply), None)) is not None:
                yield piece
        else:
            yield _piece(reply, whole=True)


def _piece(text: object, whole: bool = False) -> Piece[str]:
    if not isinstance(text, str):
        raise TypeError(f"ask must return or yield str, not {type(text).__name__}.")
    return Piece(text, text, whole=whole)
