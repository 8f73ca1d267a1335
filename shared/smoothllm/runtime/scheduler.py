"""The one scheduler, for sync and async calls alike.

A plan is a generator that never blocks: it starts jobs, looks at them, and yields WAIT until one
has moved. The scheduler runs all the plans of a call in turn, on the caller's own thread, so they
share state without locks.
"""

import math
import time
from collections.abc import Callable, Generator, Iterable
from enum import Enum
from typing import Any, Generic, Literal, TypeVar

from tenacity import Retrying

from smoothllm._errors import DeadlineError
from smoothllm.runtime.hooks import Hook
from smoothllm.runtime.jobs import Driver, HookJob, Job, Settle, Wait
from smoothllm.runtime.limits import Limits, RetryBudget

T = TypeVar("T")
J = TypeVar("J", bound=Job)


class Signal(Enum):
    WAIT = "Resume the plan once something has moved."


WAIT: Literal[Signal.WAIT] = Signal.WAIT
Plan = Generator[Signal, None, T]


class Branch(Generic[T]):
    """A plan that runs beside the one that began it."""

    def __init__(self, plan: Plan[T]) -> None:
        self._plan, self._value = plan, list[T]()
        self.done = False
        self.error: Exception | None = None

    def result(self) -> T:
        if self.error:
            raise self.error
        return self._value[0]

    def step(self) -> None:
        try:
            next(self._plan)
            return
        except StopIteration as stop:
            self._value.append(stop.value)
        except Exception as error:
            self.error = error
        self.done = True


class Scheduler:
    """Runs the plans of one call, within its deadline and its budget of retries."""

    def __init__(self, driver: Driver, limits: Limits) -> None:
        self.driver, self._deadline = driver, limits.deadline
        self.jobs: list[Job] = []
        self._budget = RetryBudget(limits.retries)
        self._began = time.monotonic()
        self._branches: list[Branch[Any]] = []
        self._moved = False
        self._alarm = math.inf

    def run(
        self, plan: Generator[Signal | T, None, None]
    ) -> Generator[Wait | Settle | T, None, None]:
        """For a driver: what the main plan yields, with the waits in between."""
        for step in plan:
            if not isinstance(step, Signal):
                yield step
                continue
            for branch in list(self._branches):
                branch.step()
            self._branches = [branch for branch in self._branches if not branch.done]
            if not self._moved:
                yield self._wait()
            self._moved, self._alarm = False, math.inf

    def _wait(self) -> Wait:
        if self._deadline is not None and self.elapsed >= self._deadline:
            for job in self.jobs:
                self.driver.abandon(job)
            raise DeadlineError(
                f"The call did not finish within deadline={self._deadline:g} seconds. "
                "If the model is just slow, raise it or write deadline=None."
            )
        until = min(self._alarm, self._deadline or math.inf)
        return Wait(None if until == math.inf else max(0, until - self.elapsed))

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def spawn(self, plan: Plan[T]) -> Branch[T]:
        """Run a plan beside the others. It goes as far as it can at once."""
        branch = Branch(plan)
        branch.step()
        if not branch.done:
            self._branches.append(branch)
        self._moved = True
        return branch

    def side_by_side(self, plans: Iterable[Plan[T]]) -> Plan[list[Branch[T]]]:
        """Run these plans at once, until the last has finished."""
        branches = list(map(self.spawn, plans))
        yield from self.until(lambda: all(branch.done for branch in branches))
        return branches

    def start(self, job: J) -> J:
        self.jobs.append(job)
        self.driver.start(job)
        return job

    def until(self, condition: Callable[[], object], within: float = math.inf) -> Plan[bool]:
        """Wait for a condition. False if `within` seconds pass first."""
        end = self.elapsed + within
        while not (met := bool(condition())) and self.elapsed < end:
            self._alarm = min(self._alarm, end)
            yield WAIT
        self._moved = True  # What this plan does next may be what another is waiting for.
        return met

    def retrying(
        self,
        attempt: Callable[[], Plan[T]],
        allowed: Callable[[], bool] = lambda: True,
        *,
        pooled: bool = True,
        client_retries: int = 0,
    ) -> Plan[T]:
        """The result of `attempt`, which is made again after a transient error while `allowed`."""
        pauses: list[float] = []
        policy = self._budget.policy(allowed, pooled, client_retries)
        for trial in Retrying(sleep=pauses.append, **policy):
            if pauses:
                yield from self.until(lambda: False, within=pauses.pop())
            with trial:
                return (yield from attempt())
        raise AssertionError("Retrying raises the last error.")

    def call(self, hook: Hook, argument: Any, takes_slot: bool = True) -> Plan[Any]:
        """What a hook returns, with retries."""

        def attempt() -> Plan[Any]:
            job = self.start(HookJob(hook, argument, takes_slot and hook.is_request))
            yield from self.until(lambda: job.done)
            if job.error:
                raise job.error
            return job.value

        return self.retrying(attempt)

    def call_all(self, hook: Hook, arguments: list[Any]) -> Plan[list[Branch[Any]]]:
        """The finished calls of a hook on each argument, made side by side."""
        return self.side_by_side(self.call(hook, argument) for argument in arguments)
