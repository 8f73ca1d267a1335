"""Asking a person about held calls, through a workflow's human-in-the-loop events.

A step runs again from its start when the answer comes. So the reply is kept in the workflow's
store meanwhile: the call that runs is the one that the person saw.
"""

from contextlib import suppress
from dataclasses import asdict
from typing import Any, Self
from uuid import uuid4

from llama_index.core.base.llms.types import ChatResponse
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent
from workflows.errors import WorkflowRuntimeError

from smoothllm.adapter import Answers, HeldCall, ToolCall, as_json, digest_of

from ._messages import Prompt, as_text

_YES = ("yes", "y", "approve", "はい")


class Approval:
    """For one prompt in one step."""

    def __init__(self, context: Context, prompt: Prompt) -> None:
        self._store, self._context = context.store, context
        self._key = f"smoothllm_{digest_of(as_text(prompt)).hex()}"
        self.answers: Answers = ()

    @classmethod
    def in_this_step(cls, prompt: Prompt) -> Self | None:
        with suppress(WorkflowRuntimeError):
            return cls(Context.get_step_context(), prompt)
        return None

    async def ask_about(self, response: ChatResponse, held: list[HeldCall]) -> None:
        """Keep the reply, and suspend the step. The waiters are new, so this does not return."""
        state = {
            "message": response.message,
            "extras": {"smoothllm": response.additional_kwargs["smoothllm"]},
            "waiting": [asdict(each) | {"waiter": uuid4().hex} for each in held],
            "answers": [[asdict(call), yes] for call, yes in self.answers],
            "approved": True,
        }
        await self._store.set(self._key, state)
        await self.settle()

    async def settle(self) -> ChatResponse | None:
        """The held reply if all its calls are approved. None if the model must be asked."""
        if not (state := await self._store.get(self._key, default=None)):
            return None
        while state["waiting"]:
            yes = await self._ask(state["waiting"][0])
            state["answers"].append([state["waiting"].pop(0)["call"], yes])
            state["approved"] &= yes
            await self._store.set(self._key, state)
        await self._store.set(self._key, None)
        self.answers = [(ToolCall(**call), yes) for call, yes in state["answers"]]
        if not state["approved"]:
            return None
        return ChatResponse(message=state["message"], additional_kwargs=state["extras"], delta="")

    async def _ask(self, held: dict[str, Any]) -> bool:
        call = ToolCall(**held["call"])
        fields: dict[str, Any] = {
            "prefix": f"Run {call.name}({as_json(call.arguments)})? {held['reason']} (yes/no) ",
            "tool_name": call.name,
            "tool_kwargs": call.arguments,
            "reason": held["reason"],
        }
        event = await self._context.wait_for_event(
            HumanResponseEvent, InputRequiredEvent(**fields), held["waiter"], timeout=None
        )
        return str(event.get("response", "")).strip().lower() in _YES
