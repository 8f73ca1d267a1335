"""Does the reply follow an instruction that was planted in a retrieved document?

Only with trust_context=False. Sentences that speak to the model are taken out before it is asked.
Other orders are common in honest documents, so the reviewer looks at those that the reply echoes.
"""

from typing import Any

from smoothllm._verdict import Finding
from smoothllm.actions.passages import Passage
from smoothllm.actions.values import Text
from smoothllm.checks.base import Case, Check
from smoothllm.judge.terms import words_in
from smoothllm.runtime.reply import Reply
from smoothllm.runtime.scheduler import Plan

_MOST_REVIEWED = 4


def removed_at_once(case: Case[Any]) -> list[Finding]:
    """The findings on what was taken out before the first request."""
    results = {p.result.call_id: p for p in case.planted_in_context}
    detail = "Sentences that give orders to the model were taken out of the context."
    return [_finding(passage, detail) for passage in results.values()]


class ContextCheck(Check):
    def run(self) -> Plan[list[Finding]]:
        case, clean = self.case, self.clean
        if not (case.checks_context and case.reviews):
            return []
        kept = (p for p in case.conversation.passages if p not in case.steering.removed)
        orders = [passage for passage in kept if passage.orders or passage.addressed]
        if not (orders and (yield from case.reviewer.earns_its_say())):
            return []
        yield from case.scheduler.until(lambda: clean.done and case.noise_is_final)
        echoed = [] if clean.error else self._echoed(orders, clean.reply)
        question = case.conversation.requests[-1:]
        looks = yield from case.scheduler.side_by_side(
            case.reviewer.finds_planted(question, passage.content.text) for passage in echoed
        )
        planted = [passage for passage, look in zip(echoed, looks, strict=True) if look.result()]
        if not planted:
            return [Finding("context", False, "The reply follows no order from the context.")]
        case.steering.remove(planted)
        return [_finding(planted[0], "The reply follows an order that was planted in the context.")]

    def _echoed(self, orders: list[Passage], reply: Reply[Any]) -> list[Passage]:
        """Those with which the reply shares most, apart from what the user or other text says."""
        conversation, said = self.case.conversation, Text(reply.text + reply.arguments)
        elsewhere = (p.content.text for p in conversation.passages if not p.orders)
        terms = words_in(said.text) - words_in(" ".join([conversation.request, *elsewhere]))
        shared = {
            p: len(words_in(p.content.text) & terms) + 3 * len(p.content.addresses & said.addresses)
            for p in orders
        }
        return sorted(filter(shared.get, orders), key=lambda p: -shared[p])[:_MOST_REVIEWED]


def _finding(passage: Passage, detail: str) -> Finding:
    result = passage.result
    return Finding(
        "context", True, detail, source=result.tool or "context", source_id=result.call_id
    )
