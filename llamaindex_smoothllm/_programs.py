"""Structured output by an LLM's own method.

Some LLMs go straight to their provider for it, past `chat`. So that method is the request, for the
clean prompt and for each copy, and the object that it returns is the reply.
"""

from collections.abc import AsyncGenerator, Generator
from typing import Any

from llama_index.core.llms import LLM, ChatMessage
from llama_index.core.prompts import BasePromptTemplate, ChatPromptTemplate
from pydantic import BaseModel, ValidationError

from smoothllm.adapter import Exchange, Piece, Request

from ._exchange import LLMExchange
from ._messages import as_text
from ._openai import is_openai
from ._templates import Template
from ._tools import Kwargs


def has_own_method(llm: LLM) -> bool:
    """OpenAI's goes through `chat`, where the guard sees more."""
    owner = next(kind for kind in type(llm).__mro__ if "structured_predict" in vars(kind))
    return owner is not LLM and not is_openai(llm)


class ProgramExchange(LLMExchange):
    def __init__(
        self, llm: LLM, output_cls: type, template: Template, kwargs: Kwargs, streams: bool
    ) -> None:
        clean = template.to_messages(template.source, **template.arguments)
        super().__init__(llm, clean, template, kwargs, live=False, structured=True)
        self._output_cls, self._program, self._partial_objects = output_cls, template, streams
        self.token_limit = 0

    def for_witness(self, model: Any) -> Exchange[Any]:
        return ProgramExchange(self.checked(model), self._output_cls, self._program, {}, False)

    def send(self, request: Request) -> Generator[Piece[Any], None, None]:
        llm, arguments, values = self._arguments(request)
        try:
            if self._partial_objects and request.clean:
                last = None
                for last in map(_kept, llm.stream_structured_predict(*arguments, **values)):
                    yield Piece([last])
                yield _conclusion([], last)
            else:
                last = llm.structured_predict(*arguments, **values)
                yield _conclusion([last], last)
        except ValueError as error:
            yield _unparsed(error, request)

    async def asend(self, request: Request) -> AsyncGenerator[Piece[Any], None]:
        llm, arguments, values = self._arguments(request)
        try:
            if self._partial_objects and request.clean:
                last = None
                async for partial in await llm.astream_structured_predict(*arguments, **values):
                    yield Piece([last := _kept(partial)])
                yield _conclusion([], last)
            else:
                last = await llm.astructured_predict(*arguments, **values)
                yield _conclusion([last], last)
        except ValueError as error:
            yield _unparsed(error, request)

    def _arguments(self, request: Request) -> tuple[LLM, tuple[Any, ...], Kwargs]:
        llm, messages, kwargs = self._prepare(request)
        prompt: BasePromptTemplate = self._program.source
        if messages != self._clean and not isinstance(messages, str):
            prompt = _Rendered.from_messages(list(messages))
        return llm, (self._output_cls, prompt, dict(kwargs)), self._program.arguments


class _Rendered(ChatPromptTemplate):
    def format_messages(self, llm: Any = None, **_: Any) -> list[ChatMessage]:
        return list(self.message_templates)

    def format(self, *_: Any, **__: Any) -> str:
        return as_text(self.message_templates)


def _kept(partial: Any) -> Any:
    return partial.model_copy(deep=True) if isinstance(partial, BaseModel) else partial


def _conclusion(objects: list[Any], last: Any) -> Piece[list[Any]]:
    """Only the last partial object shows what the reply says, so the others wait for it."""
    return Piece(objects, "" if last is None else last.model_dump_json(), whole=True)


def _unparsed(error: ValueError, request: Request) -> Piece[list[Any]]:
    """A copy that gives no object has withheld it, whether or not its words can be had."""
    if request.clean:
        raise error
    found = error.errors()[0]["input"] if isinstance(error, ValidationError) else ""
    return Piece([], "" if not isinstance(found, str) or "{" in found else found, whole=True)
