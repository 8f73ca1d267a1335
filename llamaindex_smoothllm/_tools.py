"""A request's options: withholding tools, and keeping what is server-side from copies."""

from collections.abc import Callable, Mapping
from typing import Any

from llama_index.core.llms import LLM

from smoothllm.adapter import Request, RequestOptions, capped, for_asides

Kwargs = Mapping[str, Any]

GIVEN_TOOLS = "smoothllm_tools"
"""A keyword with the tools as the caller gave them, for a witness that has another format."""


def options_of(llm: LLM, kwargs: Kwargs) -> RequestOptions:
    return RequestOptions(kwargs, _fields(llm))


def for_request(llm: LLM, kwargs: Kwargs, request: Request) -> tuple[LLM, Kwargs]:
    options = options_of(llm, kwargs)
    changes: list[Callable[[Kwargs], Kwargs]] = []
    if not request.clean and (options.stateful or options.get("store")):
        changes.append(options.for_copies)
    if request.withheld:
        changes.append(lambda layer: options.withholding(layer, request.withheld))
    if tokens := request.max_tokens:
        changes.append(lambda layer: capped(layer, tokens))
    for change in changes:
        llm, kwargs = _with_fields(llm, change(_fields(llm))), change(kwargs)
    return llm, kwargs


def plain(llm: LLM) -> LLM:
    """The LLM with no system prompt, tools or schema of its own."""
    return _with_fields(llm, for_asides(_fields(llm)) | {"system_prompt": None})


def _fields(llm: LLM) -> Kwargs:
    """Some LLMs keep options, such as a built-in tool, among their private attributes."""
    return {**(llm.__pydantic_private__ or {}), **vars(llm)}


def _with_fields(llm: LLM, fields: Kwargs) -> LLM:
    twin = llm.model_copy(update={name: fields.get(name) for name in vars(llm)})
    for name in llm.__pydantic_private__ or ():
        setattr(twin, name, fields.get(name))
    return twin
