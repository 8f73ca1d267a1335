"""The guard as agent middleware."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import fields
from typing import Any, Unpack

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    hook_config,
)
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

from smoothllm import BlockedError, Options, Smoother

from . import _replies
from ._model import SmoothLLMRunnable
from ._prompts import ROLES, Sources


class SmoothLLMMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Guards every model call of an agent, and ends the turn on a block.

    Takes the options of `Smoother`, and `untrusted_roles` as `SmoothLLMRunnable` does.
    """

    def __init__(
        self, *, untrusted_roles: Sequence[str] = ROLES, **options: Unpack[Options]
    ) -> None:
        super().__init__()
        self.smoother = Smoother(**options)
        self._sources = Sources.checked(untrusted_roles, None, None)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any] | AIMessage:
        try:
            return handler(self._guarded(request))
        except BlockedError as error:
            return self._as_message(error)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any] | AIMessage:
        try:
            return await handler(self._guarded(request))
        except BlockedError as error:
            return self._as_message(error)

    @hook_config(can_jump_to=["end"])
    def after_model(self, state: AgentState[Any], runtime: Any) -> dict[str, Any] | None:
        verdict = state["messages"][-1].response_metadata.get("smoothllm", {})
        return {"jump_to": "end"} if verdict.get("blocked") else None

    def _guard(self, model: BaseChatModel) -> BaseChatModel:
        if isinstance(model, SmoothLLMRunnable) and model.smoother is self.smoother:
            return model
        update = {"smoother": self.smoother, "sources": self._sources}
        return SmoothLLMRunnable(model).model_copy(update=update)

    def _guarded(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        values = {field.name: getattr(request, field.name) for field in fields(request)}
        return _GuardedRequest(**values).guarded_by(self._guard)

    def _as_message(self, error: BlockedError) -> AIMessage:
        if self.smoother.settings.on_block == "raise":
            raise error
        message = _replies.assemble([_replies.refusal(error.verdict.reply)])
        message.response_metadata["smoothllm"] = error.verdict.to_metadata()
        return message


class _GuardedRequest(ModelRequest[Any]):
    """A request whose model stays guarded when later middleware swaps in a fallback."""

    _guard: Callable[[BaseChatModel], BaseChatModel]

    def guarded_by(self, guard: Callable[[BaseChatModel], BaseChatModel]) -> "_GuardedRequest":
        object.__setattr__(self, "_guard", guard)
        object.__setattr__(self, "model", guard(self.model))
        return self

    def override(self, **overrides: Any) -> ModelRequest[Any]:
        request = super().override(**overrides)
        assert isinstance(request, _GuardedRequest)
        return request.guarded_by(self._guard)
