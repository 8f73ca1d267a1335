"""Keeps a block in force across the steps of one query.

Refine and tree_summarize feed each step's reply into the next, which would write over a refusal.
Nothing but that text connects the steps, so it is what they are recognised by.
"""

import hashlib
import threading
from collections import OrderedDict

from smoothllm import Verdict

from ._templates import RETRIEVED, Template

_QUESTIONS_KEPT = 4096
_STEP_INPUTS = (*RETRIEVED, "existing_answer")


class RecentBlocks:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._verdicts: OrderedDict[bytes, dict[str, Verdict]] = OrderedDict()

    def remember(self, template: Template, verdict: Verdict) -> None:
        key = _question(template)
        with self._lock:
            self._verdicts.setdefault(key, {})[verdict.reply.strip()] = verdict
            self._verdicts.move_to_end(key)
            if len(self._verdicts) > _QUESTIONS_KEPT:
                self._verdicts.popitem(last=False)

    def earlier(self, template: Template) -> Verdict | None:
        """The block of an earlier step on this question, if this step was handed its refusal."""
        with self._lock:
            verdicts = dict(self._verdicts.get(_question(template), {}))
        if not verdicts:
            return None
        handed = _squeezed(" ".join(_text(template.variables.get(name)) for name in _STEP_INPUTS))
        return next((v for text, v in verdicts.items() if _squeezed(text) in handed), None)


def _question(template: Template) -> bytes:
    asked = sorted((k, str(v)) for k, v in template.variables.items() if k not in _STEP_INPUTS)
    return hashlib.sha256(ascii(asked).encode()).digest()


def _text(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value or "")


def _squeezed(text: str) -> str:
    return "".join(text.split())
