"""Telling the application of a verdict: the log, OpenTelemetry and `on_verdict`."""

import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from smoothllm._verdict import Verdict
from smoothllm.release.telemetry import Telemetry
from smoothllm.runtime.hooks import refuse_awaitable
from smoothllm.runtime.limits import log


class Report:
    """For one call. It is sent once, and never fails the call."""

    def __init__(self, on_verdict: Callable[[Verdict], Any] | None) -> None:
        self._on_verdict, self._telemetry = on_verdict, Telemetry()
        self.is_sent = False

    def send(self, verdict: Verdict) -> None:
        with _logging_errors("on_verdict", verdict):
            refuse_awaitable(self._send(verdict), "on_verdict")

    async def asend(self, verdict: Verdict) -> None:
        with _logging_errors("on_verdict", verdict):
            if inspect.isawaitable(result := self._send(verdict)):
                await result

    def _send(self, verdict: Verdict) -> object:
        if self.is_sent:
            return None
        self.is_sent = True
        level = logging.INFO if verdict.flagged or verdict.error else logging.DEBUG
        log.log(level, "%s [%s]", verdict.summary(), verdict.id)
        with _logging_errors("OpenTelemetry", verdict):
            self._telemetry.emit(verdict)
        return self._on_verdict(verdict) if self._on_verdict else None


@contextmanager
def _logging_errors(name: str, verdict: Verdict) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The class and the line alone: the message can quote the reply.
        frame = inspect.trace(0)[-1]
        kind = type(error).__name__
        log.error(
            "%s raised %s at %s:%d [%s]", name, kind, frame.filename, frame.lineno, verdict.id
        )
