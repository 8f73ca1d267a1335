"""Repairs to providers' streaming, which the wrapper uses where the caller did not ask to stream.

Each gives a shallow copy of the model with one private method wrapped, and leaves the user's alone.
"""

from contextlib import AsyncExitStack
from typing import Any


def keeping_refusals(model: Any) -> Any:
    """ChatOpenAI drops the wording of a streamed refusal."""
    if not hasattr(model, "_convert_chunk_to_generation_chunk") or "openai" not in model._llm_type:
        return model

    def convert(chunk: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        generation = model._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        for choice in chunk.get("choices") or ():
            if generation and (refusal := (choice.get("delta") or {}).get("refusal")):
                generation.message.additional_kwargs["refusal"] = refusal
        return generation

    return model.model_copy(update={"_convert_chunk_to_generation_chunk": convert})


def closing_responses(model: Any, stack: AsyncExitStack) -> Any:
    """ChatAnthropic leaves a cancelled stream's connection open until garbage is collected."""
    if not hasattr(model, "_acreate") or model._llm_type != "anthropic-chat":
        return model

    async def create(*args: Any, **kwargs: Any) -> Any:
        response = await model._acreate(*args, **kwargs)
        stack.push_async_callback(response.http_response.aclose)
        return response

    return model.model_copy(update={"_acreate": create})
