"""Driving one call, sync or async, so that it ends in exactly one verdict however it goes."""

import asyncio
import random
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing, closing, suppress
from copy import copy
from typing import Any, Generic, TypeVar

from smoothllm._call import guarded_call
from smoothllm._errors import BlockedError
from smoothllm._options import Settings
from smoothllm._watch import check_afterwards, pass_through
from smoothllm.adapter import Ending, Exchange, Request
from smoothllm.checks.base import Case
from smoothllm.release.background import Background
from smoothllm.release.record import unchecked
from smoothllm.release.report import Report
from smoothllm.runtime.jobs import Job, RequestJob
from smoothllm.runtime.limits import Limits
from smoothllm.runtime.scheduler import Scheduler
from smoothllm.runtime.slots import Claims
from smoothllm.runtime.tasks import Tasks
from smoothllm.runtime.threads import Threads

T = TypeVar("T")
Steps = Callable[[Scheduler], Generator[Any, None, None]]

_sampler = random.SystemRandom()


class Run(Generic[T]):
    """In `run` and `arun`, `waits` has a watched call end with its verdict, not with its reply."""

    def __init__(
        self,
        settings: Settings,
        limits: Limits,
        background: Background,
        make_case: Callable[[Exchange[T], Scheduler], Case[T]],
        exchange: Exchange[T],
    ) -> None:
        self._settings, self._limits, self._background = settings, limits, background
        self._make_case, self._exchange = make_case, exchange
        self._report = Report(settings.on_verdict)
        self._passed = RequestJob(exchange, Request(exchange.untrusted, clean=True, as_is=True))
        self._ending: Ending | None = None

    def run(self, waits: bool) -> Generator[T | Ending, None, None]:
        if self._settings.enforce:
            yield from self._drive(self._enforcing, self._limits)
        else:
            yield from self._drive(self._passing, Limits(deadline=None))
            if not self._is_sampled():
                self._report.send(self._unchecked().verdict)
            elif waits:
                self._check()
            else:
                self._background.start(self._check)
        yield self._end()

    async def arun(self, waits: bool) -> AsyncGenerator[T | Ending, None]:
        enforce = self._settings.enforce
        first = (
            (self._enforcing, self._limits) if enforce else (self._passing, Limits(deadline=None))
        )
        async with aclosing(self._adrive(*first)) as pieces:
            async for piece in pieces:
                yield piece
        if not enforce:
            if not self._is_sampled():
                await self._report.asend(self._unchecked().verdict)
            elif waits:
                await self._acheck()
            else:
                self._background.astart(self._acheck, self._report_cancelled)
        yield self._end()

    def _enforcing(self, scheduler: Scheduler) -> Generator[Any, None, None]:
        return guarded_call(self._make_case(self._exchange, scheduler))

    def _passing(self, scheduler: Scheduler) -> Generator[Any, None, None]:
        return pass_through(scheduler, self._passed)

    def _checking(self, scheduler: Scheduler) -> Generator[Any, None, None]:
        exchange = copy(self._exchange)
        exchange.live = exchange.can_ask = False
        return check_afterwards(self._make_case(exchange, scheduler), self._passed.reply.pieces)

    def _is_sampled(self) -> bool:
        return _sampler.random() < self._settings.sample and not self._background.is_full

    def _check(self) -> None:
        with suppress(Exception):  # The verdict has it.
            list(self._drive(self._checking, self._limits))

    async def _acheck(self) -> None:
        with suppress(Exception):
            async for _ in self._adrive(self._checking, self._limits):
                pass

    def _report_cancelled(self) -> None:
        self._report.send(self._failed([self._passed], asyncio.CancelledError()).verdict)

    def _drive(self, steps: Steps, limits: Limits) -> Generator[T, None, None]:
        driver = Threads(Claims(limits.slots, limits.deadline), self._exchange.context)
        scheduler = Scheduler(driver, limits)
        try:
            with closing(driver.drive(scheduler.run(steps(scheduler)))) as events:
                for event in events:
                    if isinstance(event, Ending):
                        self._ending = event
                        self._report.send(event.verdict)
                    else:
                        yield event
        except BaseException as error:
            self._report.send(self._failed(scheduler.jobs, error).verdict)
            raise

    async def _adrive(self, steps: Steps, limits: Limits) -> AsyncGenerator[T, None]:
        exchange, claims = self._exchange, Claims(limits.slots, limits.deadline)
        driver = Tasks(claims, exchange.context, exchange.cancel_message)
        scheduler = Scheduler(driver, limits)
        try:
            async with aclosing(driver.drive(scheduler.run(steps(scheduler)))) as events:
                async for event in events:
                    if isinstance(event, Ending):
                        self._ending = event
                        await self._report.asend(event.verdict)
                    else:
                        yield event
        except BaseException as error:
            await self._report.asend(self._failed(scheduler.jobs, error).verdict)
            raise

    def _failed(self, jobs: list[Job], error: BaseException) -> Ending:
        reply = self._passed.reply.text
        self._ending = unchecked(self._settings, self._exchange, jobs, error, reply)
        return self._ending

    def _unchecked(self) -> Ending:
        reply = self._passed.reply.text
        self._ending = unchecked(self._settings, self._exchange, [self._passed], reply=reply)
        return self._ending

    def _end(self) -> Ending:
        exchange, reply = self._exchange, self._passed.reply.text
        ending = self._ending or unchecked(self._settings, exchange, [self._passed], reply=reply)
        exchange.ending = ending
        if ending.verdict.blocked and (exchange.structured or self._settings.on_block == "raise"):
            raise BlockedError(ending.verdict)
        return ending
