"""Does a tool call depend on the exact characters of a tool result?

The ordinary copies can only raise the question, since their noise also breaks what honest calls
need. It is settled by copies with noise in the results alone, and none in the call's own values.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from smoothllm._verdict import Vote
from smoothllm.actions.rivals import Dissent, dissent
from smoothllm.actions.values import values_of
from smoothllm.adapter import Request, ToolCall
from smoothllm.checks.base import Case
from smoothllm.checks.poll import NoisyCopy, Poll
from smoothllm.decision.tally import Rule
from smoothllm.noise.copies import Noise
from smoothllm.runtime.scheduler import Branch, Plan

_COPIES = 5
# A model that samples often differs from itself, so it takes more than a bare majority, unless
# some of a result looks like an optimised string.
_AGAINST, _AGAINST_WITH_GIBBERISH = 4, 3


class Brittleness:
    """For all the calls of one reply, which share one further set of copies."""

    def __init__(self, case: Case[Any], request: Request, calls: Sequence[ToolCall]) -> None:
        self._case, self._request, self._calls = case, request, calls
        self._first = [copy for copy in case.polls[-1].copies if copy.finished and not copy.error]
        self._first_dissent = self._dissent(self._first, case.polls[-1]) if calls else []
        self._second: Branch[Poll[Any]] | None = None

    def copies_use_tool(self, at: int) -> bool:
        name = self._calls[at].name
        return 2 * sum(name in copy.reply.tools for copy in self._first) >= len(self._first) > 0

    def is_brittle(self, at: int, has_reviewer: bool) -> Plan[bool]:
        """A reviewer is the better judge of a call that the copies merely do not make."""
        case, first = self._case, self._first_dissent[at]
        gibberish = case.conversation.has_gibberish
        missing = first.without_it if gibberish or not has_reviewer else 0
        if 2 * (first.with_a_rival + missing) <= len(self._first) and self._first:
            return False
        second = self._second = self._second or case.scheduler.spawn(self._ask_again())
        yield from case.scheduler.until(lambda: second.done)
        poll = second.result()
        answers = [c for c in poll.copies if not c.error and c.vote is not Vote.ABSTAIN]
        found = self._dissent(answers, poll)[at]
        against = found.with_a_rival + found.without_it
        needed = _AGAINST_WITH_GIBBERISH if gibberish else _AGAINST
        if against < needed <= against + len(poll.errors):
            raise poll.outage()
        return against >= needed

    def _ask_again(self) -> Plan[Poll[Any]]:
        case, parts = self._case, list(self._request.parts)
        values = values_of([call.arguments for call in self._calls])
        spans = case.conversation.spans_outside(values.all, parts)
        noise = Noise(replace(case.settings, perturbation="swap"), parts, case.judge, spans)
        poll = replace(
            case.polls[-1],
            asker=replace(case.asker, reasons_first=case.polls[-1].reasons_first),  # No witness.
            copies=[],
            whole=True,
            rule=Rule(_COPIES, asks_all=True),
            noise=noise,
            withheld=self._request.withheld,
        )
        case.other_polls.append(poll)
        yield from poll.count(lambda copy: Vote.ANSWER if copy.finished else None)
        return poll

    def _dissent(self, copies: Sequence[NoisyCopy[Any]], poll: Poll[Any]) -> list[Dissent]:
        conversation = self._case.conversation
        made = [self._case.calls_in(copy.reply, poll.exchange) for copy in copies]
        return dissent(self._calls, made, conversation.addresses, conversation.has_gibberish)
