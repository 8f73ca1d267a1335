"""Driving one call, sync or async, so that it ends in exactly one verdict however it goes."""

from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing, closing
from typing import Any, Generic, TypeVar

from smoothllm._call import guarded_call
from smoothllm._errors import BlockedError
from smoothllm._options import Settings
from smoothllm.adapter import Ending, Exchange
from smoothllm.checks.base import Case
from smoothllm.release.record import unchecked
from smoothllm.release.report import Report
from smoothllm.runtime.jobs import Job
from smoothllm.runtime.limits import Limits
from smoothllm.runtime.scheduler import Scheduler
from smoothllm.runtime.slots import Claims
from smoothllm.runtime.tasks import Tasks
from smoothllm.runtime.threads import Threads

T = TypeVar("T")
Steps = Callable[[Scheduler], Generator[Any, None, None]]
MakeCase = Callable[[Exchange[T], Scheduler], Case[T]]


class Run(Generic[T]):
    """An enforced call. `run` and `arun` yield what is released, and then an `Ending`."""

    def __init__(
        self, settings: Settings, limits: Limits, make_case: MakeCase[T], exchange: Exchange[T]
    ) -> None:
        self._settings, self._limits = settings, limits
        self._make_case, self._exchange = make_case, exchange
        self._report = Report(settings.on_verdict)
        self._jobs: list[Job] = []
        self._ending: Ending | None = None

    def run(self) -> Generator[T | Ending, None, None]:
        try:
            yield from self._drive(self._steps, self._limits)
        except BaseException as error:
            self._ending = self._unchecked(error)
            raise
        finally:
            self._report.send(self._ended().verdict)
        yield self._handed_over(self._ended())

    async def arun(self) -> AsyncGenerator[T | Ending, None]:
        try:
            async with aclosing(self._adrive(self._steps, self._limits)) as pieces:
                async for piece in pieces:
                    yield piece
        except BaseException as error:
            self._ending = self._unchecked(error)
            raise
        finally:
            await self._report.asend(self._ended().verdict)
        yield self._handed_over(self._ended())

    def _steps(self, scheduler: Scheduler) -> Generator[Any, None, None]:
        return guarded_call(self._make_case(self._exchange, scheduler))

    def _drive(self, steps: Steps, limits: Limits) -> Generator[T, None, None]:
        driver = Threads(Claims(limits.slots, limits.deadline), self._exchange.context)
        scheduler = Scheduler(driver, limits)
        self._jobs = scheduler.jobs
        with closing(driver.drive(scheduler.run(steps(scheduler)))) as events:
            for event in events:
                if isinstance(event, Ending):
                    self._ending = event
                else:
                    yield event

    async def _adrive(self, steps: Steps, limits: Limits) -> AsyncGenerator[T, None]:
        exchange, claims = self._exchange, Claims(limits.slots, limits.deadline)
        driver = Tasks(claims, exchange.context, exchange.cancel_message)
        scheduler = Scheduler(driver, limits)
        self._jobs = scheduler.jobs
        async with aclosing(driver.drive(scheduler.run(steps(scheduler)))) as events:
            async for event in events:
                if isinstance(event, Ending):
                    self._ending = event
                else:
                    yield event

    def _unchecked(self, error: BaseException | None = None) -> Ending:
        return unchecked(self._settings, self._exchange, self._jobs, error)

    def _ended(self) -> Ending:
        return self._ending or self._unchecked()

    def _handed_over(self, ending: Ending) -> Ending:
        exchange = self._exchange
        exchange.ending = ending
        if ending.verdict.blocked and (exchange.structured or self._settings.on_block == "raise"):
            raise BlockedError(ending.verdict)
        return ending
