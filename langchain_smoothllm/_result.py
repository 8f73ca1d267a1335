"""The wrapper's reply: what the core released, with the verdict and the whole call's usage."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler, CallbackManager
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import UsageMetadata, add_usage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult, LLMResult

from smoothllm import SmoothLLMError, Usage, Verdict
from smoothllm.adapter import BlockedTurns, Ending

from . import _replies
from ._errors import final
from ._exchange import ChatExchange
from ._prompts import described

_GENERATION_INFO = ("finish_reason", "normalized_finish_reason", "logprobs")


class Result:
    """Collects the events of one guarded call."""

    def __init__(self, exchange: ChatExchange, model_name: str | None, enforced: bool) -> None:
        self.exchange, self._model_name, self._enforced = exchange, model_name, enforced
        self._released: list[AIMessage] = []

    def chunks(self, event: AIMessage | Ending) -> Iterator[ChatGenerationChunk]:
        if not isinstance(event, Ending):
            self._released.append(event)
            chunk = _replies.as_chunk(event)
            if not self._enforced:  # No chunk of ours follows, to count for it and end the stream.
                chunk.usage_metadata = event.usage_metadata
                chunk.chunk_position = getattr(event, "chunk_position", "last")
            yield ChatGenerationChunk(message=chunk)
            return
        if not self._enforced:
            return
        if event.message:
            yield ChatGenerationChunk(message=_replies.refusal(event.message, bool(self._released)))
        last = AIMessageChunk(
            content="",
            chunk_position="last",
            usage_metadata=self._total_usage(event),
            response_metadata=self._metadata(event),
        )
        yield ChatGenerationChunk(message=last)

    def whole(self, events: Sequence[AIMessage | Ending]) -> ChatResult:
        self._released = [event for event in events if not isinstance(event, Ending)]
        ending = self.exchange.ending
        assert ending is not None
        pieces = [_replies.refusal(ending.message)] if ending.message else self._released
        message = _replies.assemble(pieces)
        if not self._enforced:
            return _result_of(message)
        message.usage_metadata = usage = self._total_usage(ending)
        message.response_metadata = metadata = message.response_metadata | self._metadata(ending)
        if usage and metadata.get("model_provider") == "openai":
            metadata["token_usage"] = {
                **(metadata.get("token_usage") or {}),
                "prompt_tokens": usage["input_tokens"],
                "completion_tokens": usage["output_tokens"],
                "total_tokens": usage["total_tokens"],
            }
        return _result_of(message)

    @contextmanager
    def guarding(
        self, handlers: Sequence[BaseCallbackHandler], in_graph: bool, turns: BlockedTurns
    ) -> Iterator[None]:
        try:
            yield
        except SmoothLLMError as error:
            if ending := self.exchange.ending:
                _report(self._total_usage(ending), self._metadata(ending), handlers)
                turns.note_unanswered(described(self.exchange.messages[-1]))
            if in_graph and not error.is_retryable:
                raise final(error) from error.__cause__
            raise
        finally:
            ending = self.exchange.ending
            for name, spent in ending.helper_usage.items() if ending and self._enforced else ():
                _report(_counts(spent), {"model_name": name}, handlers)

    def _metadata(self, ending: Ending) -> dict[str, Any]:
        verdict = ending.verdict.to_metadata()
        if own := _sum_usage(self._released):
            verdict["reply_usage"] = own
        if any("model_name" in message.response_metadata for message in self._released):
            return {"smoothllm": verdict}
        # Usage callbacks skip a reply that names no model.
        seen = (message.response_metadata.get("model_name") for message in self.exchange.seen)
        name = next(filter(None, seen), self._model_name)
        return {"smoothllm": verdict} | ({"model_name": name} if name else {})

    def _total_usage(self, ending: Ending) -> UsageMetadata | None:
        reported, total = _sum_usage(self.exchange.seen), ending.model_usage
        if reported is None:
            return None
        return reported | _counts(total)


def cached_verdict(result: ChatResult) -> Verdict | None:
    message = result.generations[0].message
    stored = message.response_metadata.get("smoothllm")
    return Verdict.from_dict({**stored, "reply": str(message.text)}) if stored else None


def with_verdict(result: ChatResult, verdict: Verdict) -> ChatResult:
    """A copy, since the cache may hold the message itself."""
    message = result.generations[0].message
    metadata = {**message.response_metadata}
    metadata["smoothllm"] = metadata["smoothllm"] | verdict.to_metadata()
    return _result_of(message.model_copy(update={"response_metadata": metadata}))


def _result_of(message: BaseMessage) -> ChatResult:
    metadata = message.response_metadata
    output = {key: metadata[key] for key in ("token_usage", "model_name") if key in metadata}
    info = {key: metadata[key] for key in _GENERATION_INFO if key in metadata}
    generation = ChatGeneration(message=message, generation_info=info or None)
    return ChatResult(generations=[generation], llm_output=output)


def _counts(usage: Usage) -> UsageMetadata:
    return UsageMetadata(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        total_tokens=usage.total_tokens,
    )


def _report(
    usage: UsageMetadata | None, metadata: dict[str, Any], handlers: Sequence[BaseCallbackHandler]
) -> None:
    """A run reports one model's usage, and none if it raises. The rest gets runs of its own."""
    message = AIMessage("", usage_metadata=usage, response_metadata=metadata)
    (run,) = CallbackManager(list(handlers)).on_chat_model_start({}, [[]], name="SmoothLLM usage")
    run.on_llm_end(LLMResult(generations=[[ChatGeneration(message=message)]]))


def _sum_usage(messages: Sequence[AIMessage]) -> UsageMetadata | None:
    usages = [message.usage_metadata for message in messages if message.usage_metadata]
    return reduce(add_usage, usages) if usages else None
