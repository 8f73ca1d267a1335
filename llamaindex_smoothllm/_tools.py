"""A request's options: withholding tools, and keeping what is server-side from copies."""

from collections.abc import Mapping
from typing import Any

from llama_index.core.llms import LLM

from smoothllm.adapter import TOOL_OPTIONS, Request, RequestOptions, for_asides, without

Kwargs = Mapping[str, Any]


def options_of(llm: LLM, kwargs: Kwargs) -> RequestOptions:
    return RequestOptions(kwargs, vars(llm))


def for_copies(llm: LLM, kwargs: Kwargs) -> tuple[LLM, Kwargs]:
    options = options_of(llm, kwargs)
    if not (options.stateful or options.get("store")):
        return llm, kwargs
    return _with_fields(llm, options.for_copies(vars(llm))), options.for_copies(kwargs)


def plain(llm: LLM) -> LLM:
    """The LLM with no system prompt, tools or schema of its own."""
    return _with_fields(llm, for_asides(vars(llm)) | {"system_prompt": None})


def _with_fields(llm: LLM, fields: Kwargs) -> LLM:
    twin = llm.model_copy(update={**dict.fromkeys(vars(llm)), **fields})
    if hasattr(twin, "_previous_response_id"):
        twin._previous_response_id = None
    return twin


def offering(kwargs: Kwargs, request: Request) -> Kwargs:
    """Without the tools that the request withholds."""
    if not (tools := request.offered(RequestOptions(kwargs).tools)):
        return without(kwargs, TOOL_OPTIONS)
    names_one = any(name in str(kwargs.get("tool_choice")) for name in request.withheld)
    return {**without(kwargs, ["tool_choice"] * names_one), "tools": tools}
