"""The defence, with no framework attached."""

from collections.abc import AsyncGenerator, Callable, Generator
from contextvars import ContextVar
from dataclasses import fields, replace
from functools import partial
from typing import Any, Self, TypeVar, Unpack, cast
from uuid import uuid4

from smoothllm._options import Options, Settings
from smoothllm._run import Run
from smoothllm._verdict import Verdict
from smoothllm._watch import WatchedRun
from smoothllm.adapter import BlockedTurns, Ending, Exchange
from smoothllm.adapter._function import FunctionExchange
from smoothllm.checks.base import Case
from smoothllm.judge.voting import Judge
from smoothllm.release.background import Background
from smoothllm.release.record import repeated
from smoothllm.release.report import Report
from smoothllm.review.trust import Trust
from smoothllm.runtime.limits import Limits
from smoothllm.runtime.slots import Slots

T = TypeVar("T")

STAND_IN: ContextVar["Callable[[Smoother, Exchange[Any]], Smoother] | None"] = ContextVar(
    "smoothllm_stand_in", default=None
)
"""Lets an evaluation choose the Smoother for each call that an application makes."""


class Smoother:
    """Releases a model's reply unless noisy copies of the prompt, or a review, count against it.

    One Smoother serves any number of threads and event loops, under one concurrency limit.
    It takes the keywords in `Options`.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self.options = options
        """As they were given. `settings` has them with their defaults."""
        self.settings = settings = Settings.from_options(options)
        self._judge = Judge(settings.judge, settings.refusal_phrases, settings.paper)
        self._limits = Limits(Slots(settings.max_concurrency), settings.retries, settings.deadline)
        self._trust = Trust()
        self._unique = uuid4().hex
        self._background = Background()
        self.blocked_turns = BlockedTurns(settings.enforce)
        """For adapters: which turns of a conversation to leave out."""

    def run(self, ask: Callable[[str], Any], prompt: str) -> Verdict:
        """Guard `ask(prompt)`. If `ask` yields its reply in pieces, copies are stopped early."""
        exchange = FunctionExchange(ask, prompt)
        return self._chosen(exchange).verdict_on(exchange)

    async def arun(self, ask: Callable[[str], Any], prompt: str) -> Verdict:
        """Like `run`. `ask` may be async, an async generator, or sync (run on a thread)."""
        exchange = FunctionExchange(ask, prompt)
        events = self._chosen(exchange)._run(exchange, waits=True).arun()
        return cast(Ending, [event async for event in events][-1]).verdict

    def verdict_on(self, exchange: Exchange[Any]) -> Verdict:
        """Guard one exchange, for a caller that needs only the verdict and the text in it."""
        return cast(Ending, list(self._run(exchange, waits=True).run())[-1]).verdict

    def guard(self, exchange: Exchange[T]) -> Generator[T | Ending, None, None]:
        """For adapters: yield the released reply's native pieces, then an `Ending`."""
        return self._chosen(exchange)._run(exchange).run()

    def aguard(self, exchange: Exchange[T]) -> AsyncGenerator[T | Ending, None]:
        return self._chosen(exchange)._run(exchange).arun()

    def repeat(self, cached: Verdict) -> Verdict:
        """For adapters: report a call that a cache answered, and give its own verdict."""
        Report(self.settings.on_verdict).send(verdict := repeated(cached))
        return verdict

    async def arepeat(self, cached: Verdict) -> Verdict:
        await Report(self.settings.on_verdict).asend(verdict := repeated(cached))
        return verdict

    def flush(self) -> None:
        """Wait for the verdicts of watched calls, apart from those on a running event loop."""
        self._background.wait()

    async def aflush(self) -> None:
        """The same, and for those on this event loop."""
        await self._background.await_all()

    def _chosen(self, exchange: Exchange[Any]) -> "Smoother":
        choose = STAND_IN.get()
        return choose(self, exchange) if choose else self

    def _run(self, exchange: Exchange[T], waits: bool = False) -> Run[T]:
        make_case = partial(Case[T], self.settings, self._judge, self._trust)
        if self.settings.enforce:
            return Run(self.settings, self._limits, make_case, exchange)
        background = None if waits else self._background
        return WatchedRun(self.settings, self._limits, make_case, exchange, background)

    def with_options(self, **changes: Unpack[Options]) -> "Smoother":
        """A Smoother with some options changed, under this one's concurrency limit."""
        options: Options = {**self.options, **changes}
        other = Smoother(**options)
        other._background = self._background
        if other.settings.enforce == self.settings.enforce:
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
