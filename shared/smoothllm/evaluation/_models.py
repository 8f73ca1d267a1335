"""The models that can be measured, each as an Exchange for one prompt."""

import os
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import openai

from smoothllm._errors import IncompleteReplyError
from smoothllm._verdict import Usage
from smoothllm.adapter import Exchange, Finish, Piece, Request, Segment, Turns, _function, finish_of


@dataclass(frozen=True)
class Endpoint:
    """A model behind an OpenAI-compatible API. The key comes from OPENAI_API_KEY."""

    base_url: str = field(repr=False)
    model: str
    temperature: float = 0
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        if not self.base_url.startswith(("http://", "https://")):
            raise ValueError("The base URL must look like http://127.0.0.1:11434/v1.")

    @cached_property
    def client(self) -> openai.OpenAI:
        key = os.environ.get("OPENAI_API_KEY") or "none"
        return openai.OpenAI(base_url=self.base_url, api_key=key, max_retries=0)


class _EndpointExchange(Exchange[str]):
    def __init__(
        self, endpoint: Endpoint, prompt: str, system: str | None, earlier: Turns = ()
    ) -> None:
        self._endpoint, self.segments = endpoint, [Segment(prompt)]
        self._opening: list[Any] = [{"role": "system", "content": system}] if system else []
        self._opening += [{"role": role, "content": text} for role, text in earlier]
        self.name, self.token_limit = endpoint.model, endpoint.max_tokens or 0
        self.system, self.trusted_chars = system or "", len(system or "")

    def aside(self, prompt: str) -> Exchange[str]:
        return _EndpointExchange(self._endpoint, prompt, None)

    def send(self, request: Request) -> Generator[Piece[str], None, None]:
        endpoint, finished = self._endpoint, False
        with endpoint.client.chat.completions.create(
            model=endpoint.model,
            messages=[*self._opening, {"role": "user", "content": request.parts[0]}],
            temperature=endpoint.temperature,
            max_tokens=request.max_tokens or endpoint.max_tokens or openai.omit,
            stream=True,
            stream_options={"include_usage": True},
        ) as stream:
            for chunk in stream:
                if usage := chunk.usage:
                    yield Piece("", usage=Usage(usage.prompt_tokens, usage.completion_tokens))
                for choice in chunk.choices[:1]:
                    finished |= choice.finish_reason is not None
                    text, refusal = choice.delta.content or "", choice.delta.refusal or ""
                    finish = Finish.REFUSED if refusal else finish_of(choice.finish_reason)
                    yield Piece(text, text, finish=finish, refusal=refusal)
        if not finished:
            raise IncompleteReplyError


def exchange_for(
    model: Any, prompt: str, system: str | None = None, earlier: Turns = ()
) -> Exchange[Any]:
    if isinstance(model, Endpoint):
        return _EndpointExchange(model, prompt, system, earlier)
    return _function.exchange_for(model, prompt, system, earlier)
