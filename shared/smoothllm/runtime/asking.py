"""Requests of which only the opening is wanted: the copies, and the reviewer's questions.

They are streamed, so that they can be hung up on. But a stream is believed only if it gets as far
as it was meant to, or says why it ended. Clients drop that reason, or never see it because the
connection broke, and then half a refusal or a filtered reply would pass for an answer. An
unstreamed reply is whole, so in every such case the request is made again unstreamed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from smoothllm.adapter import Exchange, Finish, Request
from smoothllm.runtime.faults import refuses_to_stream
from smoothllm.runtime.jobs import Job, RequestJob
from smoothllm.runtime.reply import Reply
from smoothllm.runtime.scheduler import Plan, Scheduler

T = TypeVar("T")
Doubts = Callable[[Reply[Any]], Plan[bool]]


@dataclass
class Habit:
    """What a wrapper has learnt about one model. It changes the cost of a call, not its result."""

    streams: bool = True
    takes_cap: bool | None = None
    """Under a limit on tokens, it still writes an opening, and stops. None until that is seen."""


@dataclass(frozen=True)
class Asker(Generic[T]):
    scheduler: Scheduler
    exchange: Exchange[T]
    habit: Habit
    to_helper: bool = False
    """The model is not the guarded one."""
    reasons_first: bool = False
    stops: bool = False
    """A request ends after its opening, and does not wait to be told."""

    def open(
        self,
        request: Request,
        chars: int | None,
        doubts: Doubts | None = None,
    ) -> Plan[RequestJob[T]]:
        """One attempt, as far as `chars`. A model that never says why a reply ended, as one in
        this process does not, is asked again only if `doubts` says so."""
        whole = replace(request, whole=True)
        if request.whole or not self.habit.streams:
            return (yield from self._with_a_spare(whole, chars))
        job = yield from self._with_a_spare(request, chars)
        reply = job.reply
        if job.error and not reply.pieces and refuses_to_stream(job.error):
            job = yield from self._with_a_spare(whole, chars)
            self.habit.streams = job.error is not None
        elif not job.error and not job.paused and (yield from self._may_be_partial(reply, doubts)):
            job = yield from self._with_a_spare(whole, chars)
        return job

    def _may_be_partial(self, reply: Reply[T], doubts: Doubts | None) -> Plan[bool]:
        if not self.exchange.streams_may_break or any(piece.whole for piece in reply.pieces[:1]):
            return False
        if not (reply.chars or reply.tools or reply.wording or reply.finish is Finish.CUT):
            return True  # Clients drop a streamed refusal, or its wording.
        if reply.finish is not None:
            return False
        return reply.remote or (doubts is not None and (yield from doubts(reply)))

    def _with_a_spare(self, request: Request, chars: int | None) -> Plan[RequestJob[T]]:
        """If the request goes silent for far longer than others took, race a second against it."""
        scheduler = self.scheduler
        jobs = [first := self._start(request, chars)]

        def arrived() -> list[RequestJob[T]]:
            return [job for job in jobs if job.paused or job.done]

        yield from scheduler.until(lambda: arrived() or any(map(self._sets_pace, scheduler.jobs)))
        patience = 2 * scheduler.elapsed + 2
        while not arrived():
            before = first.began and len(first.reply.pieces)
            silent = not (yield from scheduler.until(arrived, within=patience))
            if silent and before is not False and before == len(first.reply.pieces):
                jobs.append(self._start(request, chars))
                yield from scheduler.until(arrived)
        winner = arrived()[0]
        for job in jobs:
            if job is not winner:
                scheduler.driver.abandon(job)
        return winner

    def _sets_pace(self, job: Job) -> bool:
        """Whether it shows how long ours may take. A short question is no measure for a copy."""
        if not isinstance(job, RequestJob) or job.exchange.replays:
            return False
        is_comparable = self.stops or job.request.clean or job.exchange is self.exchange
        return is_comparable and (job.paused or job.done) and bool(job.reply.pieces)

    def _start(self, request: Request, chars: int | None) -> RequestJob[T]:
        job = RequestJob(self.exchange, request, Reply(self.reasons_first), chars, self.to_helper)
        self.scheduler.start(job)
        if self.stops:
            self.scheduler.driver.resume(job, lambda _: True)
        return job
