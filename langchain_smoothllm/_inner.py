"""The wrapped runnable, taken apart: its models, and the retries and fallbacks around them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager, Callbacks
from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.runnables import Runnable, RunnableConfig, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.runnables.retry import RunnableRetry

Model = BaseChatModel | BaseLLM
AnyRunnable = Runnable[Any, Any]


@dataclass(frozen=True)
class Leaf:
    """A model, with the keywords and settings bound around it."""

    model: Model
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    configs: tuple[RunnableConfig, ...] = ()
    retried: bool = False

    def observers(self) -> list[BaseCallbackHandler]:
        """The callback handlers that were attached to this model."""
        sources = [self.model.callbacks, *(config.get("callbacks") for config in self.configs)]
        return [handler for source in sources for handler in handlers_of(source)]


def handlers_of(callbacks: Callbacks) -> list[BaseCallbackHandler]:
    return list(
        callbacks.handlers if isinstance(callbacks, BaseCallbackManager) else callbacks or []
    )


def replace_leaves(
    runnable: AnyRunnable, config: RunnableConfig, replace: Callable[[Leaf], AnyRunnable]
) -> AnyRunnable:
    """`runnable` as `config` configures it, with each model and its bindings replaced."""

    def walk(
        node: Any, kwargs: Mapping[str, Any], configs: tuple[RunnableConfig, ...], retried: bool
    ) -> AnyRunnable:
        if isinstance(node, Model):
            return replace(Leaf(node, kwargs, configs, retried))
        if isinstance(node, RunnableBindingBase):
            own = (node.config, *(factory(config) for factory in node.config_factories))
            retries = isinstance(node, RunnableRetry)
            bound = walk(node.bound, {**node.kwargs, **kwargs}, own + configs, retried or retries)
            bare = {"bound": bound, "kwargs": {}, "config": {}, "config_factories": []}
            return node.model_copy(update=bare) if retries else bound
        if isinstance(node, RunnableWithFallbacks):
            first, *rest = (walk(each, kwargs, configs, retried) for each in node.runnables)
            return node.model_copy(update={"runnable": first, "fallbacks": rest})
        layers = [layer.get("configurable", {}) for layer in (*configs, config)]
        chosen = RunnableConfig(configurable={k: v for layer in layers for k, v in layer.items()})
        if isinstance(node, DynamicRunnable):
            return walk(node.prepare(chosen)[0], kwargs, configs, retried)
        if type(node).__name__ == "_ConfigurableModel":  # from init_chat_model, in `langchain`
            return walk(node._model(chosen), kwargs, configs, retried)
        raise TypeError(
            f"SmoothLLMRunnable wraps a chat model or an LLM, not {type(node).__name__}. Wrap the "
            "model first, then add prompts, parsers or with_structured_output to the wrapper."
        )

    return walk(runnable, {}, (), False)


def resolve(runnable: AnyRunnable, config: RunnableConfig) -> tuple[AnyRunnable, list[Leaf]]:
    """`runnable` with nothing left to configure, and its models in the order they are tried."""
    found = []

    def note(leaf: Leaf) -> AnyRunnable:
        found.append(leaf)
        return leaf.model.bind(**leaf.kwargs) if leaf.kwargs else leaf.model

    return replace_leaves(runnable, config, note), found


def leaves(runnable: AnyRunnable, config: RunnableConfig) -> list[Leaf]:
    return resolve(runnable, config)[1]


def with_cache(runnable: AnyRunnable, config: RunnableConfig, cache: Any) -> AnyRunnable:
    def cached(leaf: Leaf) -> AnyRunnable:
        model: AnyRunnable = leaf.model.model_copy(update={"cache": cache}).bind(**leaf.kwargs)
        return model

    return replace_leaves(runnable, config, cached)


def with_settings(runnable: AnyRunnable, settings: Mapping[str, Any]) -> AnyRunnable:
    """A copy with these settings: as its fields where it has them, or else bound."""
    known = type(runnable).model_fields if isinstance(runnable, Model) else {}
    names = {alias: name for name, info in known.items() for alias in (name, info.alias)}
    update = {names[key]: value for key, value in settings.items() if key in names}
    rest = {key: value for key, value in settings.items() if key not in {*names, "streaming"}}
    if update and isinstance(runnable, Model):
        runnable = runnable.model_copy(update=update)
    return runnable.bind(**rest) if rest else runnable


def unbind(runnable: AnyRunnable) -> tuple[Any, dict[str, Any]]:
    """What `bind_tools` returned, as a model and keywords. Some models keep their tools inside."""
    if isinstance(runnable, RunnableBindingBase):
        return runnable.bound, dict(runnable.kwargs)
    return runnable, {}
