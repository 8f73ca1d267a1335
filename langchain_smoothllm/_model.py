"""The guarded chat model, and all that it takes over from the model inside."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from langchain_core.language_models import BaseChatModel, LangSmithParams, ModelProfile
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import (
    ConfigurableField,
    ConfigurableFieldSpec,
    Runnable,
    RunnableSequence,
    RunnableWithFallbacks,
)

from smoothllm import Options, Smoother

from ._base import EntryPoints
from ._chains import GuardedBinding, GuardedSequence, GuardsFallbacks, head_of, replace_head
from ._inner import AnyRunnable, unbind, with_settings
from ._prompts import ROLES, Sources
from ._tools import RECIPE, Recipe

# The keywords that LangChain expects every chat model to take.
_OWN_KEYWORDS = (
    *("name", "callbacks", "tags", "metadata", "cache", "rate_limiter", "profile"),
    *("disable_streaming", "output_version"),
)
_INNER_KEYWORDS = ("temperature", "max_tokens", "stop", "streaming")
_OPTION_KEYWORDS = {"timeout": "deadline", "max_retries": "retries"}


class SmoothLLMRunnable(GuardsFallbacks, EntryPoints):
    """A chat model that releases `llm`'s reply unless a check finds against it.

    Args:
        llm: A chat model or string LLM, bare or with bindings, retries, fallbacks or
            configurable fields.
        prompt: A template for the wrapper to render. Its input is then the template's variables.
        untrusted: With `prompt`, the variables to perturb. The others stay clean.
        untrusted_roles: The messages to perturb, among "user", "tool" and "system". The
            model's own earlier turns always are.
        options: Those of `Smoother`, and the keywords that every chat model takes.

    The verdict is in each reply's `response_metadata["smoothllm"]`.
    """

    def __init__(
        self,
        llm: Runnable[Any, Any],
        *,
        prompt: BasePromptTemplate[Any] | None = None,
        untrusted: Sequence[str] | None = None,
        untrusted_roles: Sequence[str] = ROLES,
        **options: Any,
    ) -> None:
        own = {key: options.pop(key) for key in _OWN_KEYWORDS if key in options}
        llm = with_settings(
            llm, {key: options.pop(key) for key in _INNER_KEYWORDS if key in options}
        )
        options = {_OPTION_KEYWORDS.get(key, key): value for key, value in options.items()}
        sources = Sources.checked(untrusted_roles, prompt, untrusted)
        super().__init__(llm=llm, smoother=Smoother(**options), sources=sources, **own)
        if prompt is None and not self.smoother.settings.trust_context:
            raise ValueError(
                "trust_context=False must know which text is context. Pass prompt=template and "
                "untrusted=['question'], or in an agent use SmoothLLMMiddleware."
            )
        if type(llm).__name__ != "_ConfigurableModel":  # Its model may be named only at the call.
            self._leaves()

    def _around(self, llm: AnyRunnable) -> Self:
        """The same guard, under the same concurrency limit, around another model."""
        model = self.model_copy(update={"llm": llm})
        model.profile = model._resolve_model_profile()
        return model

    @property
    def _first(self) -> Any:
        return self._leaves()[0].model

    def bind(self, **kwargs: Any) -> GuardedBinding:
        return GuardedBinding(bound=self, kwargs=kwargs, config={})

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable[Any, AIMessage]:
        def apply(model: BaseChatModel) -> AnyRunnable:
            return model.bind_tools(tools, **kwargs)

        shown = unbind(apply(self._chat_model("bind_tools")))[1]
        return self.bind(**shown, **{RECIPE: Recipe(apply, shown, tools, kwargs)})

    def with_structured_output(self, schema: Any = None, **kwargs: Any) -> Runnable[Any, Any]:
        """The inner model's own structured chain, guarded. A block raises `BlockedError`."""
        if isinstance(self.llm, RunnableWithFallbacks):  # Each provider has its own parser.
            first, *rest = (
                self._around(each).with_structured_output(schema, **kwargs)
                for each in self.llm.runnables
            )
            return self.llm.model_copy(update={"runnable": first, "fallbacks": rest})

        def apply(model: BaseChatModel) -> AnyRunnable:
            return head_of(model.with_structured_output(schema, **kwargs))

        def guard(head: AnyRunnable) -> AnyRunnable:
            model, shown = unbind(head)
            if not isinstance(model, BaseChatModel):
                raise NotImplementedError(
                    f"{type(self._first).__name__}'s structured output does not begin with the "
                    "model, so it cannot be guarded. Use bind_tools and a parser."
                )
            return self.bind(**shown, **{RECIPE: Recipe(apply, shown, structured=True)})

        inner = self._chat_model("with_structured_output").with_structured_output(schema, **kwargs)
        chain = replace_head(inner, guard)
        if not isinstance(chain, RunnableSequence):
            return chain
        return GuardedSequence(first=chain.first, middle=chain.middle, last=chain.last)

    def configurable_fields(self, **kwargs: Any) -> Self:
        """Open up the guard's options, or the inner model's fields, to a call's config."""
        options = {key: kwargs.pop(key) for key in Options.__annotations__.keys() & kwargs.keys()}
        for name, spec in options.items():
            if not isinstance(spec, ConfigurableField):
                raise TypeError(f"{name} must be a ConfigurableField, not {type(spec).__name__}.")
        model = self._around(self.llm.configurable_fields(**kwargs) if kwargs else self.llm)
        model.option_fields = self.option_fields | options
        return model

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        own = (
            ConfigurableFieldSpec(
                spec.id, Any, spec.name, spec.description, getattr(self.smoother.settings, name)
            )
            for name, spec in self.option_fields.items()
        )
        return [*self.llm.config_specs, *own]

    @property
    def InputType(self) -> Any:
        template = self.sources.template
        return super().InputType if template is None else template.get_input_schema()

    @property
    def model_name(self) -> str:
        return self._get_ls_params().get("ls_model_name") or ""

    @property
    def _llm_type(self) -> str:
        return "smoothllm"

    @property
    def _identifying_params(self) -> Mapping[str, Any]:
        sources = self.sources
        return {
            **self._first._identifying_params,
            "smoothllm": self.smoother.identity(),
            "untrusted": [sorted(sources.roles), sorted(sources.variables)],
        }

    def _get_invocation_params(
        self, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        kwargs.pop(RECIPE, None)
        return super()._get_invocation_params(stop, **kwargs)

    def _get_llm_string(self, stop: list[str] | None = None, **kwargs: Any) -> str:
        """The cache key, which must tell apart all that could change a reply or a verdict."""
        models = [
            (
                model._get_llm_string()
                if isinstance(model, BaseChatModel)
                else model._identifying_params,
                bound,
            )
            for model, bound in ((leaf.model, leaf.kwargs) for leaf in self._leaves())
        ]
        call = self.call and (
            self.call.plain_text,
            self.sources.template is not None,
            self.call.answers,
        )
        return repr((super()._get_llm_string(stop, **kwargs), kwargs.get(RECIPE), models, call))

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        leaf = self._leaves()[0]
        return leaf.model._get_ls_params(**{"stop": stop, **leaf.kwargs, **kwargs})

    def _resolve_model_profile(self) -> ModelProfile | None:
        return getattr(self._first, "profile", None)

    def _streaming_disabled(self, **kwargs: Any) -> bool:
        inner = isinstance(self._first, BaseChatModel) and self._first._streaming_disabled(**kwargs)
        return inner or super()._streaming_disabled(**kwargs)

    def _should_stream(self, **kwargs: Any) -> bool:
        if getattr(self._first, "streaming", False):
            kwargs.setdefault("stream", True)
        return super()._should_stream(**kwargs)

    def get_token_ids(self, text: str) -> list[int]:
        return self._leaves()[0].model.get_token_ids(text)

    def get_num_tokens(self, text: str) -> int:
        return self._leaves()[0].model.get_num_tokens(text)

    def get_num_tokens_from_messages(
        self, messages: list[BaseMessage], tools: Sequence[Any] | None = None
    ) -> int:
        return self._leaves()[0].model.get_num_tokens_from_messages(messages, tools)

    def _chat_model(self, feature: str) -> BaseChatModel:
        if not isinstance(model := self._first, BaseChatModel):
            raise NotImplementedError(f"{feature} needs a chat model, not {type(model).__name__}.")
        return model
