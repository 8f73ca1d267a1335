"""Asking a person about held calls, through LangGraph's interrupt.

A node runs again from its start when it is resumed. So each reply is made in a LangGraph task,
whose result is kept in the checkpoint: the call that runs is the one that the person saw.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.func import task
from langgraph.types import interrupt

from smoothllm.adapter import Answers, HeldCall, held_calls

from ._prompts import calls_of

_DECISIONS = ["approve", "reject"]
_kept: Callable[[Any], Any] = task(name="SmoothLLM")
Update = dict[str, list[AIMessage]]


def approved(ask: Callable[[Answers], AIMessage]) -> AIMessage:
    step = _Step()

    def reply() -> Update:
        try:
            return step.made(ask(step.answers))
        except Exception as error:
            return step.failed(error)

    while (message := step.settle(_kept(reply)().result())) is None:
        pass
    return message


async def aapproved(ask: Callable[[Answers], Awaitable[AIMessage]]) -> AIMessage:
    step = _Step()

    async def reply() -> Update:
        try:
            return step.made(await ask(step.answers))
        except Exception as error:
            return step.failed(error)

    while (message := step.settle(await _kept(reply)())) is None:
        pass
    return message


class _Step:
    """One step of an agent, in one run of its node."""

    def __init__(self) -> None:
        self.answers: Answers = ()
        self._error: Exception | None = None
        self._is_new = False

    def made(self, message: AIMessage) -> Update:
        self._is_new = True
        return {"messages": [message]}

    def failed(self, error: Exception) -> Update:
        """A task that raised would run again on resuming, and its reply get another's approval."""
        self._error = error
        return {"messages": []}

    def settle(self, update: Update) -> AIMessage | None:
        """The reply, or None if the model must be asked again."""
        if self._error:
            raise self._error
        if not update["messages"]:
            return None
        (message,) = update["messages"]
        if not (held := held_calls(message.response_metadata["smoothllm"], calls_of(message))):
            return message
        decisions = _read(interrupt(_request(held)), len(held))
        # An answer that was there before the reply is not about it.
        answers = [
            (h.call, yes and not self._is_new) for h, yes in zip(held, decisions, strict=True)
        ]
        self.answers = [*self.answers, *answers]
        return message if all(yes for _, yes in answers) else None


def _request(held: list[HeldCall]) -> dict[str, Any]:
    """In the format of HumanInTheLoopMiddleware, which approval interfaces know."""
    return {
        "action_requests": [
            {"name": each.call.name, "args": each.call.arguments, "description": each.reason}
            for each in held
        ],
        "review_configs": [
            {"action_name": each.call.name, "allowed_decisions": _DECISIONS} for each in held
        ],
    }


def _read(resume: Any, count: int) -> list[bool]:
    """LangGraph keeps an answer that raises, and gives it again. So a malformed one declines."""
    decisions = resume.get("decisions") if isinstance(resume, dict) else None
    if not isinstance(decisions, list) or len(decisions) != count:
        return [False] * count
    return [isinstance(each, dict) and each.get("type") == "approve" for each in decisions]
