"""The adapter for a plain function from prompt to reply, and finding any model's adapter."""

from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterator
from contextlib import aclosing, closing, nullcontext
from importlib import import_module
from typing import Any

from smoothllm.adapter._exchange import Exchange, Piece, Request, model_name
from smoothllm.adapter._messages import Turns
from smoothllm.adapter._segments import Segment
from smoothllm.runtime.hooks import function_hook
from smoothllm.runtime.offload import on_thread


class FunctionExchange(Exchange[str]):
    def __init__(self, ask: Callable[[str], Any], prompt: str) -> None:
        if not isinstance(prompt, str):
            raise TypeError(f"prompt must be a str, not {type(prompt).__name__}.")
        if not callable(ask):
            raise TypeError(f"ask must be a function of the prompt, not {type(ask).__name__}.")
        self._ask = function_hook(ask, "ask")
        self._function, self.segments = ask, [Segment(prompt)]
        # A lambda is a new object at each call, but its code is not.
        self.model = getattr(ask, "__code__", type(ask)), id(getattr(ask, "__self__", None))
        self.name = model_name(ask)

    def for_witness(self, model: Any) -> Exchange[Any]:
        return exchange_for(model, self.segments[0].text)

    def aside(self, prompt: str) -> "FunctionExchange":
        return FunctionExchange(self._function, prompt)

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
            async with aclosing(on_thread(reply)) as texts:
                async for text in texts:
                    yield _piece(text)
        else:
            yield _piece(reply, whole=True)


def exchange_for(
    model: Any, prompt: str, system: str | None = None, earlier: Turns = ()
) -> Exchange[Any]:
    """One user turn for a LangChain model, a LlamaIndex LLM or a function."""
    for method, adapter in (("ainvoke", "langchain"), ("acomplete", "llamaindex")):
        if hasattr(model, method):
            module = import_module(f"{adapter}_smoothllm")
            exchange: Exchange[Any] = module.exchange_for(model, prompt, system, earlier)
            return exchange
    if system:
        raise ValueError("A plain function takes no system prompt. Add it inside the function.")
    if earlier:
        raise ValueError("A plain function takes one prompt, not a conversation.")
    return FunctionExchange(model, prompt)


def _piece(text: object, whole: bool = False) -> Piece[str]:
    if not isinstance(text, str):
        raise TypeError(f"ask must return or yield str, not {type(text).__name__}.")
    return Piece(text, text, whole=whole)
