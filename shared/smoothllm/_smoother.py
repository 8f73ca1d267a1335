"""The defence, with no framework attached."""

import inspect
import logging
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing, closing
from dataclasses import fields, replace
from functools import partial
from typing import Any, Self, TypeVar, Unpack, cast
from uuid import uuid4

from smoothllm._call import guarded_call
from smoothllm._errors import BlockedError
from smoothllm._options import Options, Settings
from smoothllm._verdict import Verdict
from smoothllm.adapter import BlockedTurns, Ending, Exchange
from smoothllm.adapter._function import FunctionExchange
from smoothllm.checks.base import Case
from smoothllm.judge.voting import Judge
from smoothllm.review.trust import Trust
from smoothllm.runtime.hooks import refuse_awaitable
from smoothllm.runtime.jobs import Driver, Settle, Wait
from smoothllm.runtime.limits import Limits, log
from smoothllm.runtime.scheduler import Scheduler
from smoothllm.runtime.slots import Claims, Slots
from smoothllm.runtime.tasks import Tasks
from smoothllm.runtime.threads import Threads

T = TypeVar("T")


class Smoother:
    """Releases a model's reply unless noisy copies of the prompt, or a review, count against it.

    One Smoother serves any number of threads and event loops, under one concurrency limit.
    docs/options.md describes the options.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self.options = options
        """As they were given. `settings` has them with their defaults."""
        self.settings = settings = Settings.from_options(options)
        self._judge = Judge(settings.judge, settings.refusal_phrases, settings.paper)
        self._limits = Limits(Slots(settings.max_concurrency), settings.retries, settings.deadline)
        self._trust = Trust()
        self._unique = uuid4().hex
        self.blocked_turns = BlockedTurns()
        """For adapters: which turns of a conversation to leave out."""

    def run(self, ask: Callable[[str], Any], prompt: str) -> Verdict:
        """Guard `ask(prompt)`. If `ask` yields its reply in pieces, copies are stopped early."""
        return self.verdict_on(FunctionExchange(ask, prompt))

    async def arun(self, ask: Callable[[str], Any], prompt: str) -> Verdict:
        """Like `run`. `ask` may be async, an async generator, or sync (run on a thread)."""
        events = [event async for event in self.aguard(FunctionExchange(ask, prompt))]
        return cast(Ending, events[-1]).verdict

    def verdict_on(self, exchange: Exchange[Any]) -> Verdict:
        """Guard one exchange, for a caller that needs only the verdict and the text in it."""
        return cast(Ending, list(self.guard(exchange))[-1]).verdict

    def guard(self, exchange: Exchange[T]) -> Generator[T | Ending, None, None]:
        """For adapters: yield the released reply's native pieces, then an `Ending`."""
        driver = Threads(self._claims(), exchange.context)
        with closing(driver.drive(self._steps(exchange, driver))) as events:
            for event in events:
                if isinstance(event, Ending):
                    refuse_awaitable(self._report(event, exchange), "on_verdict")
                    self._raise_if_asked(event.verdict, exchange)
                yield event

    async def aguard(self, exchange: Exchange[T]) -> AsyncGenerator[T | Ending, None]:
        driver = Tasks(self._claims(), exchange.context, exchange.cancel_message)
        async with aclosing(driver.drive(self._steps(exchange, driver))) as events:
            async for event in events:
                if isinstance(event, Ending):
                    if inspect.isawaitable(result := self._report(event, exchange)):
                        await result
                    self._raise_if_asked(event.verdict, exchange)
                yield event

    def _claims(self) -> Claims:
        return Claims(self._limits.slots, self._limits.deadline)

    def _steps(
        self, exchange: Exchange[T], driver: Driver
    ) -> Generator[Wait | Settle | T | Ending, None, None]:
        scheduler = Scheduler(driver, self._limits)
        case = Case(self.settings, self._judge, self._trust, exchange, scheduler)
        return scheduler.run(guarded_call(case))

    def with_options(self, **changes: Unpack[Options]) -> "Smoother":
        """A Smoother with some options changed, under this one's concurrency limit."""
        options: Options = {**self.options, **changes}
        other = Smoother(**options)
        other.blocked_turns = self.blocked_turns
        if "reviewer" not in changes:
            other._trust = self._trust
        if "max_concurrency" not in changes:
            other._limits = replace(other._limits, slots=self._limits.slots)
        return other

    def identity(self) -> dict[str, Any]:
        """The settings as plain values for cache keys and traces. Objects, which may hold keys and
        have no stable name, stand as a token unique to this Smoother."""
        values = {field.name: getattr(self.settings, field.name) for field in fields(Settings)}
        for name in ("refusal_phrases", "trusted_tools", "harmless_tools"):
            values[name] = repr(sorted(values[name]))
        del values["on_verdict"]
        return {
            name: value if isinstance(value, str | int | float | None) else self._unique
            for name, value in values.items()
        }

    def _report(self, ending: Ending, exchange: Exchange[T]) -> object:
        exchange.ending, verdict = ending, ending.verdict
        log.log(logging.INFO if verdict.flagged else logging.DEBUG, "%s", verdict.summary())
        return self.settings.on_verdict(verdict) if self.settings.on_verdict else None

    def _raise_if_asked(self, verdict: Verdict, exchange: Exchange[T]) -> None:
        if verdict.blocked and (exchange.structured or self.settings.on_block == "raise"):
            raise BlockedError(verdict)

    def __repr__(self) -> str:
        shown = (
            f"{name}={value!r}" if isinstance(value, str | int | float | None) else f"{name}=..."
            for name, value in self.options.items()
        )
        return f"Smoother({', '.join(shown)})"

    def __deepcopy__(self, memo: object) -> Self:
        return self  # Copies of a wrapper stay under its concurrency limit.

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Smoother, **self.options), ()
