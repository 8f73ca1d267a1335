"""How a call reaches the guard, whichever of LangChain's entry points it comes through.

LangChain gives `_generate` and `_stream` neither the caller's config nor, always, a run manager.
Each entry point therefore works on a shallow copy of the wrapper that carries the call.
"""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AbstractContextManager, aclosing, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self
from uuid import uuid4

from langchain_core.callbacks import CallbackManager
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.prompt_values import StringPromptValue
from langchain_core.runnables import RunnableConfig, ensure_config
from pydantic import Field, InstanceOf

from smoothllm import Smoother, SmoothLLMError
from smoothllm.adapter import Answers, snapshot

from ._callbacks import child_config, usage_handlers
from ._errors import bar_fallbacks
from ._exchange import ChatExchange
from ._inner import Leaf, handlers_of, leaves, resolve, with_cache
from ._prompts import Sources, without_blocked
from ._result import Result, cached_verdict, with_verdict


@dataclass(frozen=True)
class Invocation:
    """What an entry point knows of a call, and `_generate` is not told."""

    config: RunnableConfig
    variables: Mapping[str, Any] | None = None
    plain_text: bool = False
    """The input was a string, which an LLM must get without a "Human:" prefix."""
    run: Any = None
    """The wrapper's run manager, where LangChain has shown it."""
    answers: Answers | None = None
    """What a person has said in this step of an agent. None if nobody can be asked."""
    results: list[Result] = field(default_factory=list)
    """Empty if the cache answered."""


class EntryPoints(BaseChatModel):
    llm: Any = Field(exclude=True, repr=False)
    smoother: InstanceOf[Smoother] = Field(exclude=True)
    sources: InstanceOf[Sources] = Field(exclude=True, repr=False)
    option_fields: dict[str, Any] = Field(default_factory=dict, exclude=True, repr=False)
    """Options that `configurable_fields` opened up, with their fields."""
    call: InstanceOf[Invocation] | None = Field(default=None, exclude=True, repr=False)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> AIMessage:
        given = ensure_config(config)

        def ask(answers: Answers | None) -> AIMessage:
            model, prompt, config = self._for_call(input, given, answers)
            return _for_history(BaseChatModel.invoke(model, prompt, config, **kwargs), config)

        with _barring_fallbacks(given):
            if not self._asks_a_person(given):
                return ask(None)
            from ._approval import approved  # It needs LangGraph, which is optional.

            return approved(ask)

    async def ainvoke(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        given = ensure_config(config)

        async def ask(answers: Answers | None) -> AIMessage:
            model, prompt, config = self._for_call(input, given, answers)
            message = await BaseChatModel.ainvoke(model, prompt, config, **kwargs)
            return _for_history(message, config)

        with _barring_fallbacks(given):
            if not self._asks_a_person(given):
                return await ask(None)
            from ._approval import aapproved

            return await aapproved(ask)

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[AIMessageChunk]:
        return BaseChatModel.stream(*self._for_call(input, config), **kwargs)

    def astream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[AIMessageChunk]:
        return BaseChatModel.astream(*self._for_call(input, config), **kwargs)

    def _chat_model_stream_v3(self, input: Any, config: Any = None, **kwargs: Any) -> Any:
        return BaseChatModel._chat_model_stream_v3(*self._for_call(input, config), **kwargs)

    async def _achat_model_stream_v3(self, input: Any, config: Any = None, **kwargs: Any) -> Any:
        return await BaseChatModel._achat_model_stream_v3(*self._for_call(input, config), **kwargs)

    def generate(self, *args: Any, **kwargs: Any) -> Any:
        return BaseChatModel.generate(self._for_call(None, None)[0], *args, **kwargs)

    async def agenerate(self, *args: Any, **kwargs: Any) -> Any:
        return await BaseChatModel.agenerate(self._for_call(None, None)[0], *args, **kwargs)

    def _generate_with_cache(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        model = self._in_run(run_manager)
        result = BaseChatModel._generate_with_cache(model, messages, stop, run_manager, **kwargs)
        if cached := model._is_unguarded() and cached_verdict(result):
            return with_verdict(result, self.smoother.repeat(cached))
        return result

    async def _agenerate_with_cache(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        model = self._in_run(run_manager)
        result = await BaseChatModel._agenerate_with_cache(
            model, messages, stop, run_manager, **kwargs
        )
        if cached := model._is_unguarded() and cached_verdict(result):
            return with_verdict(result, await self.smoother.arepeat(cached))
        return result

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        result, guarding = self._begin(messages, stop, kwargs, live=False)
        with guarding:
            return result.whole(list(self.smoother.guard(result.exchange)))

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        result, guarding = self._begin(messages, stop, kwargs, live=False)
        with guarding:
            return result.whole([event async for event in self.smoother.aguard(result.exchange)])

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        result, guarding = self._begin(messages, stop, kwargs, live=True)
        with guarding, closing(self.smoother.guard(result.exchange)) as events:
            for event in events:
                yield from result.chunks(event)

    async def _astream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        result, guarding = self._begin(messages, stop, kwargs, live=True)
        with guarding:
            async with aclosing(self.smoother.aguard(result.exchange)) as events:
                async for event in events:
                    for chunk in result.chunks(event):
                        yield chunk

    def _leaves(self) -> list[Leaf]:
        return leaves(self.llm, self.call.config if self.call else RunnableConfig())

    def _asks_a_person(self, config: RunnableConfig) -> bool:
        asks = self._configured_smoother(config).settings.asks_a_person
        return asks and "langgraph_node" in config["metadata"]

    def _for_call(
        self, input: Any, config: RunnableConfig | None, answers: Answers | None = None
    ) -> tuple[Self, Any, RunnableConfig]:
        """A copy of the wrapper for one call, with the input and config to hand to LangChain."""
        config = ensure_config(config)
        if self.call:
            return self, input, config
        config["run_id"] = config.get("run_id") or uuid4()
        template, variables = self.sources.template, None
        if template is not None and input is not None:
            variables = template._merge_partial_and_user_variables(
                **template._validate_input(input)
            )
            variables = self.sources.without_blocked(variables, self.smoother.blocked_turns)
            input = template.format_prompt(**variables)
        plain_text = isinstance(input, str | StringPromptValue)
        call = Invocation(config.copy(), variables, plain_text, answers=answers)

        # What watched the inner model now watches the wrapper, and sees only what is released.
        llm, found = resolve(self.llm, config)
        handlers = [*handlers_of(self.callbacks), *(h for leaf in found for h in leaf.observers())]
        first = found[0]
        layers: list[Mapping[str, Any]] = [
            {"tags": first.model.tags, "metadata": first.model.metadata},
            *first.configs,
        ]
        layers.append({"tags": self.tags, "metadata": self.metadata})
        smoother = self._configured_smoother(config)
        cache = first.model.cache if self.cache is None else self.cache
        if not smoother.settings.enforce:  # The model keeps its cache, as it would unwrapped.
            llm, cache = with_cache(llm, config, cache), False
        update = {
            "llm": llm,
            "call": call,
            "smoother": smoother,
            "callbacks": list({id(handler): handler for handler in handlers}.values()),
            "tags": [tag for layer in layers for tag in layer.get("tags") or ()],
            "metadata": {
                k: v for layer in layers for k, v in (layer.get("metadata") or {}).items()
            },
            "cache": cache,
        }
        return self.model_copy(update=update), input, config

    def _configured_smoother(self, config: RunnableConfig) -> Smoother:
        given = config["configurable"]
        changes = {name: given[f.id] for name, f in self.option_fields.items() if f.id in given}
        return self.smoother.with_options(**changes) if changes else self.smoother

    def _in_run(self, run_manager: Any) -> Self:
        call = self.call or Invocation(ensure_config())
        return self.model_copy(update={"call": replace(call, run=run_manager, results=[])})

    def _is_unguarded(self) -> bool:
        return self.call is not None and not self.call.results

    def _begin(
        self, messages: list[BaseMessage], stop: Any, kwargs: Mapping[str, Any], live: bool
    ) -> tuple[Result, AbstractContextManager[None]]:
        call = self.call or Invocation(ensure_config())
        manager = call.run or CallbackManager.configure(
            call.config.get("callbacks"), self.callbacks
        )
        run_id = call.run.run_id if call.run else call.config.get("run_id")
        settings, turns = self.smoother.settings, self.smoother.blocked_turns
        variables = call.variables
        if not settings.enforce:
            messages, variables = snapshot((messages, variables), (BaseMessage, Document))
        if variables is None:
            messages = without_blocked(messages, turns)
            prompt = partial(self.sources.in_messages, messages)
        else:
            prompt = partial(self.sources.in_variables, variables, settings.trust_context)
        options = {key: value for key, value in kwargs.items() if key != "stream"}
        exchange = ChatExchange(
            self.llm,
            messages,
            prompt,
            options if stop is None else {**options, "stop": stop},
            child_config(call.config, manager.inheritable_handlers, run_id),
            live=live,
            plain_text=call.plain_text,
        )
        exchange.can_ask, exchange.answers = call.answers is not None, call.answers or ()
        result = Result(exchange, self._get_ls_params().get("ls_model_name"), settings.enforce)
        call.results.append(result)
        in_graph = "langgraph_node" in call.config["metadata"]
        return result, result.guarding(usage_handlers(manager.handlers), in_graph, turns)


def _is_in_agent(config: RunnableConfig) -> bool:
    return config["metadata"].get("ls_integration") == "langchain_create_agent"


@contextmanager
def _barring_fallbacks(config: RunnableConfig) -> Iterator[None]:
    try:
        yield
    except SmoothLLMError as error:
        in_model_step = _is_in_agent(config) and config["metadata"].get("langgraph_node") == "model"
        if in_model_step and not error.is_retryable:
            bar_fallbacks(error)
        raise


def _for_history(message: AIMessage, config: RunnableConfig) -> AIMessage:
    """An agent's middleware takes a stored reply's usage for the size of the conversation, and
    would summarise it far too early. Callbacks have been given the total by now."""
    if not (_is_in_agent(config) and "smoothllm" in message.response_metadata):
        return message
    own = message.response_metadata.get("smoothllm", {}).get("reply_usage")
    return message.model_copy(update={"usage_metadata": own})
