"""Errors. None is a ValueError or TypeError, which LlamaIndex turns into "Empty Response"."""

from typing import Any

from smoothllm._verdict import Verdict


class SmoothLLMError(Exception):
    """The base of every error that a guarded call raises on its own account."""

    is_retryable = False
    """Read by LangChain's retry middleware. Another try would give an attack another draw."""


class BlockedError(SmoothLLMError):
    """The prompt was blocked, and the caller wants structured output or set on_block="raise"."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(f"SmoothLLM {verdict.summary()}")
        self.verdict = verdict

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.verdict,)


class VoteError(SmoothLLMError):
    """So many copies failed that they could have changed the result."""


class CopyOverflowError(VoteError):
    """Noisy copies did not fit the model's context window."""


class FilterError(SmoothLLMError):
    """The input filter failed, so the prompt was not checked and not sent."""


class ReviewError(SmoothLLMError):
    """The reviewer failed or gave no answer, so the reply was not checked and not released."""


class DeadlineError(SmoothLLMError):
    """The call ran past its deadline."""


class InputTooLargeError(SmoothLLMError):
    """The input is past `max_chars` or a filter's `max_checks`, or is nested too deep."""


class IncompleteReplyError(SmoothLLMError):
    """A stream ended before the provider said that the reply was finished."""

    is_retryable = True

    def __init__(self, message: str = "The model's stream ended before its reply did.") -> None:
        super().__init__(message)
