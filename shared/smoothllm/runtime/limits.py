"""Bounds on requests: how many run at once, and how often they are retried."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tenacity import RetryCallState, wait_random_exponential

from smoothllm.runtime.faults import is_transient, retry_after, status_of
from smoothllm.runtime.slots import Slots

log = logging.getLogger("smoothllm")

DEFAULT_RETRIES = 5
DEFAULT_DEADLINE = 600.0

_LONGEST_RETRY_AFTER = 120
_backoff = wait_random_exponential(multiplier=0.25, max=8)


@dataclass(frozen=True)
class Limits:
    slots: Slots = field(default_factory=lambda: Slots(None))
    retries: int = DEFAULT_RETRIES
    deadline: float | None = DEFAULT_DEADLINE


class RetryBudget:
    """The retries of one call.

    A request is tried again until it has been sent `retries` + 1 times, counting the tries that
    the provider's client made. All but the clean one also draw on a pool of three times `retries`.
    """

    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._pool = threading.Semaphore(3 * retries)

    def policy(
        self, allowed: Callable[[], bool], pooled: bool, client_retries: int
    ) -> dict[str, Any]:
        """Keywords for tenacity's Retrying."""

        sent = 0

        def should_retry(state: RetryCallState) -> bool:
            nonlocal sent
            if (error := _error(state)) is None:
                return False
            sent += 1 + (client_retries if status_of(error) else 0)
            return (
                sent <= self._retries
                and allowed()
                and is_transient(error)
                and retry_after(error) <= _LONGEST_RETRY_AFTER
                and (not pooled or self._pool.acquire(blocking=False))
            )

        return {"retry": should_retry, "wait": _wait, "before_sleep": _log_retry}


def _error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _wait(state: RetryCallState) -> float:
    error = _error(state)
    return max(0, retry_after(error) if error else 0) + _backoff(state)


def _log_retry(state: RetryCallState) -> None:
    # The class alone: a provider's message can quote the prompt or the key.
    log.info("retrying after %s in %.1f s", type(_error(state)).__name__, state.upcoming_sleep)
