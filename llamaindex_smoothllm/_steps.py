"""Keeps a block in force across the steps of one query, and no further.

Refine and tree_summarize feed each step's reply into the next, which would write over a refusal.
A query is known by the id of the callback event that its synthesizer opens, which no other has.
The last step of a streamed refine runs after that event, so the step before leaves it a hand-over.
"""

import threading
from collections import OrderedDict

from llama_index.core.callbacks.base import global_stack_trace
from llama_index.core.callbacks.schema import BASE_TRACE_EVENT

from smoothllm import Verdict

from ._templates import RETRIEVED, Template

_QUERIES_KEPT = 4096
_STEP_INPUTS = (*RETRIEVED, "existing_answer")


def current_query() -> str | None:
    event = global_stack_trace.get()[-1]
    return None if event == BASE_TRACE_EVENT else event


class BlockedSteps:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._verdicts: OrderedDict[object, list[Verdict]] = OrderedDict()

    def remember(self, query: str, template: Template, verdict: Verdict, live: bool) -> None:
        # A stream that is read inside its own query is read to feed one more step.
        hands_over = live and query == current_query()
        with self._lock:
            for key in [query, _hand_over(template, verdict.reply)][: 1 + hands_over]:
                self._verdicts.setdefault(key, []).append(verdict)
            while len(self._verdicts) > _QUERIES_KEPT:
                self._verdicts.popitem(last=False)

    def earlier(self, query: str | None, template: Template, live: bool) -> Verdict | None:
        """The block of an earlier step of this query, if this step was handed its refusal."""
        key = _hand_over(template, template.variables.get("existing_answer"))
        with self._lock:
            if live and self._verdicts.get(key):
                return self._verdicts[key].pop()
            if not (verdicts := self._verdicts.get(query)):
                return None
        handed = _squeezed(" ".join(_text(template.variables.get(name)) for name in _STEP_INPUTS))
        return next((verdict for verdict in verdicts if _squeezed(verdict.reply) in handed), None)


def _hand_over(template: Template, reply: object) -> int:
    return hash((_text(template.variables.get("query_str")), _squeezed(_text(reply))))


def _text(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value or "")


def _squeezed(text: str) -> str:
    return "".join(text.split())
