"""The guarded LLM: templates, structured output, tools, and all it takes from the LLM inside."""

from collections.abc import AsyncGenerator, Generator, Sequence
from dataclasses import replace
from typing import Any, NoReturn, Self

from llama_index.core.base.llms.types import ChatMessage, ChatResponse, LLMMetadata
from llama_index.core.bridge.pydantic import PrivateAttr
from llama_index.core.llms import LLM
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.prompts import BasePromptTemplate
from llama_index.core.types import Model, TokenAsyncGen, TokenGen

from smoothllm import Smoother
from smoothllm.adapter import check_names

from ._base import EntryPoints, Origin
from ._history import template_without_blocked
from ._programs import ProgramExchange, has_own_method
from ._templates import RETRIEVED, Render, Template
from ._tools import GIVEN_TOOLS

# Engines and users set these on the LLM that they hold, but the inner one acts on them.
_SHARED_FIELDS = frozenset(LLM.model_fields)


class SmoothLLM(EntryPoints):
    """An LLM that releases `llm`'s reply unless a check finds against it.

    Args:
        llm: Any LlamaIndex LLM.
        untrusted: The template variables to perturb. By default, all but the retrieved context.
        options: Those of `Smoother`. The fields of every LLM, such as `callback_manager`, are
            set on `llm`.

    The verdict is in a response's `additional_kwargs["smoothllm"]`. Engines return only text, so
    there it is had through `on_verdict`.
    """

    _untrusted: tuple[str, ...] | None = PrivateAttr(default=None)

    def __init__(self, llm: LLM, *, untrusted: Sequence[str] | None = None, **options: Any) -> None:
        if not isinstance(llm, LLM):
            raise TypeError(f"SmoothLLM wraps a LlamaIndex LLM, not {type(llm).__name__}.")
        if hasattr(llm, "output_cls"):
            raise TypeError("Wrap the LLM first: SmoothLLM(llm).as_structured_llm(output_cls).")
        super().__init__()
        vars(self).update({name: getattr(llm, name) for name in _SHARED_FIELDS})
        shared = {name: options.pop(name) for name in _SHARED_FIELDS & options.keys()}
        self._llm, self._smoother = llm, Smoother(**options)
        for name, value in shared.items():
            setattr(self, name, value)
        self._untrusted = None if untrusted is None else check_names("untrusted", untrusted)

    @classmethod
    def class_name(cls) -> str:
        return "SmoothLLM"

    @property
    def smoother(self) -> Smoother:
        """The defence itself, for `flush` and `aflush`."""
        return self._smoother

    @property
    def metadata(self) -> LLMMetadata:
        metadata = self._llm.metadata
        named = set(self._untrusted or ()) & set(RETRIEVED)
        settings = self._smoother.settings
        if not settings.enforce or (settings.trust_context and not named):
            return metadata
        # Perturbed context cannot be cut to fit, since the cut could hide an attack from copies.
        growth = 1 + 10 * self._smoother.settings.rate
        output = max(metadata.num_output, 0)
        window = output + int((metadata.context_window - output) / growth)
        return metadata.model_copy(update={"context_window": window})

    def predict(self, prompt: BasePromptTemplate, **prompt_args: Any) -> str:
        llm, prompt, prompt_args = self._for_text(prompt, prompt_args)
        return LLM.predict(llm, prompt, **prompt_args)

    async def apredict(self, prompt: BasePromptTemplate, **prompt_args: Any) -> str:
        llm, prompt, prompt_args = self._for_text(prompt, prompt_args)
        return await LLM.apredict(llm, prompt, **prompt_args)

    def stream(self, prompt: BasePromptTemplate, **prompt_args: Any) -> TokenGen:
        llm, prompt, prompt_args = self._for_text(prompt, prompt_args)
        return LLM.stream(llm, prompt, **prompt_args)

    async def astream(self, prompt: BasePromptTemplate, **prompt_args: Any) -> TokenAsyncGen:
        llm, prompt, prompt_args = self._for_text(prompt, prompt_args)
        return await LLM.astream(llm, prompt, **prompt_args)

    def structured_predict(
        self, output_cls: type[Model], prompt: Any, llm_kwargs: Any = None, **prompt_args: Any
    ) -> Model:
        if has_own_method(self._llm):
            (only,) = self._objects(output_cls, prompt, llm_kwargs, prompt_args, streams=False)
            return only
        llm, prompt, prompt_args = self._for_program(prompt, prompt_args)
        if native := llm._native_request(output_cls, prompt, llm_kwargs, prompt_args):
            return output_cls.model_validate_json(llm.chat(**native).message.content or "")
        result: Model = LLM.structured_predict(llm, output_cls, prompt, llm_kwargs, **prompt_args)
        return result

    async def astructured_predict(
        self, output_cls: type[Model], prompt: Any, llm_kwargs: Any = None, **prompt_args: Any
    ) -> Model:
        if has_own_method(self._llm):
            objects = self._aobjects(output_cls, prompt, llm_kwargs, prompt_args, streams=False)
            (only,) = [each async for each in objects]
            return only
        llm, prompt, prompt_args = self._for_program(prompt, prompt_args)
        if native := llm._native_request(output_cls, prompt, llm_kwargs, prompt_args):
            return output_cls.model_validate_json((await llm.achat(**native)).message.content or "")
        result: Model = await LLM.astructured_predict(
            llm, output_cls, prompt, llm_kwargs, **prompt_args
        )
        return result

    def _structured_stream_call(
        self, output_cls: type[Model], prompt: Any, llm_kwargs: Any = None, **prompt_args: Any
    ) -> Generator[Any, None, None]:
        if has_own_method(self._llm):
            return self._objects(output_cls, prompt, llm_kwargs, prompt_args, streams=True)
        llm, prompt, prompt_args = self._for_program(prompt, prompt_args)
        native = llm._native_request(output_cls, prompt, llm_kwargs, prompt_args)
        # OpenAI's own method asks the LLM that it is given, so it can run on the guard.
        owner: Any = type(self._llm) if native else LLM
        objects: Generator[Any, None, None] = owner._structured_stream_call(
            llm, output_cls, prompt, llm_kwargs, **prompt_args
        )
        return objects

    async def _structured_astream_call(
        self, output_cls: type[Model], prompt: Any, llm_kwargs: Any = None, **prompt_args: Any
    ) -> AsyncGenerator[Any, None]:
        if has_own_method(self._llm):
            return self._aobjects(output_cls, prompt, llm_kwargs, prompt_args, streams=True)
        llm, prompt, prompt_args = self._for_program(prompt, prompt_args)
        native = llm._native_request(output_cls, prompt, llm_kwargs, prompt_args)
        owner: Any = type(self._llm) if native else LLM
        objects: AsyncGenerator[Any, None] = await owner._structured_astream_call(
            llm, output_cls, prompt, llm_kwargs, **prompt_args
        )
        return objects

    def _objects(
        self, output_cls: type[Model], *given: Any, streams: bool
    ) -> Generator[Model, None, None]:
        for event in self._smoother.guard(self._program(output_cls, streams, *given)):
            yield from event if isinstance(event, list) else ()

    async def _aobjects(
        self, output_cls: type[Model], *given: Any, streams: bool
    ) -> AsyncGenerator[Model, None]:
        async for event in self._smoother.aguard(self._program(output_cls, streams, *given)):
            for each in event if isinstance(event, list) else ():
                yield each

    def _program(
        self, output_cls: type, streams: bool, prompt: Any, llm_kwargs: Any, values: dict[str, Any]
    ) -> ProgramExchange:
        def render(template: BasePromptTemplate, /, **values: Any) -> list[ChatMessage]:
            return template.format_messages(**values)

        template = self._for_template(prompt, values, (render, render), True)[0]._origin.template
        assert template is not None
        return ProgramExchange(self._llm, output_cls, template, llm_kwargs or {}, streams)

    def predict_and_call(self, *args: Any, **kwargs: Any) -> Any:
        return FunctionCallingLLM.predict_and_call(self._for_tool_call(kwargs), *args, **kwargs)

    async def apredict_and_call(self, *args: Any, **kwargs: Any) -> Any:
        llm = self._for_tool_call(kwargs)
        return await FunctionCallingLLM.apredict_and_call(llm, *args, **kwargs)

    def _for_call(self, origin: Origin) -> Self:
        """A shallow copy that carries `origin` down to `chat` or `complete`."""
        llm = self.model_copy()
        llm._origin = origin
        return llm

    def _for_template(
        self,
        prompt: BasePromptTemplate,
        arguments: dict[str, Any],
        renderers: tuple[Render, Render],
        structured: bool,
    ) -> tuple[Self, BasePromptTemplate, dict[str, Any]]:
        """The copy for this call, and the template and arguments without any blocked turns."""
        trusts = self._smoother.settings.trust_context
        asked = Template(self._llm, prompt, arguments, self._untrusted, *renderers, trusts)
        prompt, arguments = template_without_blocked(
            prompt, arguments, self._smoother.blocked_turns
        )
        template = replace(asked, source=prompt, arguments=arguments)
        return self._for_call(Origin(template, structured, asked)), prompt, arguments

    def _for_text(
        self, prompt: BasePromptTemplate, arguments: dict[str, Any]
    ) -> tuple[Self, BasePromptTemplate, dict[str, Any]]:
        inner = self._llm
        parsed = bool(prompt.output_parser or inner.output_parser)
        return self._for_template(
            prompt, arguments, (inner._get_messages, inner._get_prompt), parsed
        )

    def _for_program(
        self, prompt: BasePromptTemplate, arguments: dict[str, Any]
    ) -> tuple[Self, BasePromptTemplate, dict[str, Any]]:
        inner = self._llm

        def to_messages(template: BasePromptTemplate, /, **values: Any) -> list[ChatMessage]:
            return inner._extend_messages(template.format_messages(llm=inner, **values))

        def to_text(template: BasePromptTemplate, /, **values: Any) -> str:
            return template.format(llm=inner, **values)

        return self._for_template(prompt, arguments, (to_messages, to_text), structured=True)

    def _for_tool_call(self, kwargs: dict[str, Any]) -> Self:
        needs_call = (
            kwargs.get("error_on_no_tool_call", True) and self.metadata.is_function_calling_model
        )
        return self._for_call(
            replace(self._origin, structured=self._origin.structured or needs_call)
        )

    def _native_request(
        self, output_cls: type, prompt: Any, llm_kwargs: Any, arguments: dict[str, Any]
    ) -> dict[str, Any] | None:
        """The chat request for OpenAI's JSON-schema output, if the inner LLM would use that."""
        if not self._should_use_structure_outputs():
            return None
        messages = self._extend_messages(prompt.format_messages(**arguments))
        return {"messages": messages, **self._prepare_schema(dict(llm_kwargs or {}), output_cls)}

    def _should_use_structure_outputs(self) -> bool:
        inner: Any = self._llm
        return hasattr(inner, "_prepare_schema") and bool(inner._should_use_structure_outputs())

    def _prepare_schema(self, llm_kwargs: Any, output_cls: type) -> Any:
        inner: Any = self._llm
        return inner._prepare_schema(llm_kwargs, output_cls)

    def _get_messages(self, prompt: BasePromptTemplate, **prompt_args: Any) -> list[ChatMessage]:
        return self._llm._get_messages(prompt, **prompt_args)

    def _get_prompt(self, prompt: BasePromptTemplate, **prompt_args: Any) -> str:
        return self._llm._get_prompt(prompt, **prompt_args)

    def _extend_messages(self, messages: list[ChatMessage]) -> list[ChatMessage]:
        return self._llm._extend_messages(messages)

    def _prepare_chat_with_tools(
        self,
        tools: Sequence[Any],
        user_msg: str | ChatMessage | None = None,
        chat_history: list[ChatMessage] | None = None,
        verbose: bool = False,
        allow_parallel_tool_calls: bool = False,
        tool_required: bool = False,
        **kwargs: Any,
    ) -> dict[str, Any]:
        history = list(chat_history or [])  # The inner method appends to it.
        request = self._tool_llm._prepare_chat_with_tools_compat(
            tools, user_msg, history, verbose, allow_parallel_tool_calls, tool_required, **kwargs
        )
        given = {
            "allow_parallel_tool_calls": allow_parallel_tool_calls,
            "tool_required": tool_required,
        }
        return request | {GIVEN_TOOLS: {"tools": tools, **given}}

    def _validate_chat_with_tools_response(self, *args: Any, **kwargs: Any) -> ChatResponse:
        return self._tool_llm._validate_chat_with_tools_response(*args, **kwargs)

    def get_tool_calls_from_response(self, *args: Any, **kwargs: Any) -> list[ToolSelection]:
        return self._tool_llm.get_tool_calls_from_response(*args, **kwargs)

    @property
    def _tool_llm(self) -> FunctionCallingLLM:
        if not isinstance(self._llm, FunctionCallingLLM):
            raise NotImplementedError(f"{type(self._llm).__name__} cannot call tools.")
        return self._llm

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in _SHARED_FIELDS and hasattr(self, "_llm"):
            setattr(self._llm, name, value)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self.model_copy()  # A client that has been used cannot be copied.

    def __getstate__(self) -> NoReturn:
        raise TypeError(
            "SmoothLLM cannot be pickled, because that would store the inner LLM's key."
        )
