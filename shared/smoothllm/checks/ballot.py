"""Asking the copies: as many as the tally wants, each read no further than needed."""

import re
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from smoothllm._errors import CopyOverflowError, DeadlineError, VoteError
from smoothllm._options import Settings
from smoothllm._verdict import Copy
from smoothllm._vote import Vote
from smoothllm.adapter._exchange import Exchange, Request
from smoothllm.decision.refusal import LONGEST_REFUSAL
from smoothllm.decision.tally import Action, Outcome, Stance, is_most_common, votes_on
from smoothllm.judge import visible
from smoothllm.judge.voting import Judge
from smoothllm.noise.copies import Noise
from smoothllm.runtime.faults import describe, is_overflow
from smoothllm.runtime.jobs import Driver, Plan, Read, Reading

T = TypeVar("T")

_JSON_ESCAPE = re.compile(r"\\u([0-9a-cA-Ce-fE-F][0-9a-fA-F]{3}|[dD][0-7][0-9a-fA-F]{2})")


class Witness(Generic[T]):
    """One copy, from its noise to its vote."""

    def __init__(self) -> None:
        self.parts: Sequence[str] = ()
        self.read: Read[T] | None = None
        self.judged: Reading[T] = Reading()
        self.vote: Vote | None = None
        self.error: BaseException | None = None

    @property
    def finished(self) -> bool:
        return self.vote is not None and (self.read is None or self.read.done)

    @property
    def stance(self) -> Stance:
        if self.vote is Vote.REFUSE:
            return Action()
        if self.vote is not Vote.ANSWER or self.read is None:
            return self.vote
        if not self.read.done:
            return None
        return Vote.FAIL if self.read.error else Action(self.read.reading.tools)

    def record(self) -> Copy:
        reading = self.judged
        return Copy(
            "\n".join(self.parts), reading.text, self.vote or Vote.FAIL, tuple(reading.tools)
        )


class Ballot(Generic[T]):
    """The copies of one call. With `whole`, answers are read to their end."""

    def __init__(
        self,
        settings: Settings,
        exchange: Exchange[T],
        driver: Driver,
        noise: Noise,
        judge: Judge,
        whole: bool = False,
    ) -> None:
        self._settings, self._exchange, self._driver = settings, exchange, driver
        self._noise, self._judge, self.whole = noise, judge, whole
        self._rule = settings.rule
        self._probe = None if settings.paper else settings.probe_chars
        self._lives: list[Plan[None]] = []
        self.witnesses: list[Witness[T]] = []

    @property
    def stances(self) -> list[Stance]:
        return [witness.stance for witness in self.witnesses]

    def decide(self) -> Plan[Outcome]:
        """The vote on answering at all."""
        return self._count(lambda: [witness.vote for witness in self.witnesses])

    def unbacked(self, tools: Action) -> Plan[Action]:
        """Those of `tools` that are not the copies' most common action."""
        unbacked = set()
        for tool in sorted(tools):
            outcome = yield from self._count(lambda: votes_on(tool, self.stances))  # noqa: B023
            if outcome is Outcome.OUTAGE:
                raise self.outage()
            if outcome is Outcome.BLOCK:
                yield from self._driver.until(lambda: None not in self._advance().stances)
                if not is_most_common(tool, self.stances):
                    unbacked.add(tool)
        return Action(unbacked)

    def outage(self) -> VoteError:
        found = (w.error or (w.read and w.read.error) for w in self.witnesses)
        errors = [error for error in found if error]
        cause = next(filter(is_overflow, errors), None)
        outage: VoteError
        if cause:
            outage = CopyOverflowError(
                "Noisy copies of the prompt overflowed the model's context window: noise makes "
                "untrusted text about 1.7 times as many tokens. Shorten that text, mark less of "
                "the prompt as untrusted, lower rate, or use a larger window."
            )
        else:
            cause = errors[0]
            outage = VoteError(
                f"{len(errors)} of {len(self.witnesses)} copies failed, which could change the "
                f"result, so no reply is released. The first error was {describe(cause)}"
            )
        outage.__cause__ = cause
        return outage

    def _count(self, votes: Callable[[], list[Vote | None]]) -> Plan[Outcome]:
        def decided() -> Outcome | None:
            self._advance()
            while (missing := self._rule.wanted(votes()) - len(self.witnesses)) > 0:
                for _ in range(missing):
                    self.witnesses.append(Witness())
                    self._lives.append(self._live(self.witnesses[-1]))
                self._advance()
            return self._rule.outcome(votes())

        yield from self._driver.until(decided)
        return self._rule.outcome(votes()) or Outcome.OUTAGE

    def _advance(self) -> "Ballot[T]":
        """Let every copy go as far as it can without waiting."""
        self._lives = [life for life in self._lives if next(life, None)]
        return self

    def _live(self, witness: Witness[T]) -> Plan[None]:
        try:
            witness.vote = yield from self._ask(witness)
        except DeadlineError:
            raise
        except Exception as error:
            witness.vote, witness.error = Vote.FAIL, error
        if witness.read and witness.read.paused:
            self._read_on(witness.read, witness.vote)

    def _ask(self, witness: Witness[T]) -> Plan[Vote]:
        parts = yield from self._noise.draw(self._driver)
        if parts is None:
            return Vote.REFUSE
        witness.parts = parts
        request = Request(parts, clean=False)
        witness.read = read = self._driver.start(Read(self._exchange, request, self._probe))
        yield from self._driver.until(lambda: read.paused or read.done)
        if read.error:
            raise read.error
        witness.judged = reading = read.reading
        if reading.refused:
            return Vote.REFUSE
        # A paused copy lends its slot to its judge. Otherwise the two could wait for each other.
        vote = yield from self._judge.vote(self._driver, self.opening(reading), not read.paused)
        return Vote.ANSWER if reading.tools and vote is Vote.ABSTAIN else vote

    def opening(self, reading: Reading[T]) -> str:
        """What the judge sees of a reply."""
        text = reading.text if self._settings.paper else visible(reading.text)
        if self._exchange.forces_tool or self._exchange.structured:
            text = _JSON_ESCAPE.sub(lambda code: chr(int(code[1], 16)), text + reading.arguments)
        return text[: self._probe]

    def _read_on(self, read: Read[T], vote: Vote) -> None:
        """Stop a copy that has voted, unless its refusal may go out or its action is not known."""
        exchange, probe = self._exchange, self._probe or 0
        if vote is Vote.REFUSE and self._settings.on_block is None and not exchange.structured:
            read.may_retry = False
            read.enough = lambda reading: reading.shows(LONGEST_REFUSAL)
        elif vote is not Vote.ANSWER or not (exchange.has_tools or self.whole):
            return self._driver.stop(read)
        elif not self.whole:
            # Short arguments are read through, since another tool call may follow them.
            read.enough = lambda reading: bool(reading.tools) and reading.chars_in_last_call > probe
        return self._driver.resume(read)
