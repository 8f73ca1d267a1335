"""Tools on a request: binding them, withholding some, and keeping server-side ones from copies."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.tools import StructuredTool

from smoothllm.adapter import RequestOptions, capped, for_asides, tool_name, without

from ._inner import AnyRunnable, Leaf, unbind

RECIPE = "smoothllm_recipe"


@dataclass(frozen=True, repr=False)
class Recipe:
    """How tools or a schema were bound, so that each model can be given them in its own format."""

    apply: Callable[[Any], AnyRunnable]
    shown: Mapping[str, Any]
    """The keywords that this gave for the first model, which the wrapper's binding displays."""
    tools: Sequence[Any] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    structured: bool = False
    _latest: list[tuple[Any, AnyRunnable]] = field(default_factory=list, compare=False)

    def applied_to(self, model: Any) -> AnyRunnable:
        """Turning functions into schemas takes milliseconds, so the last result is kept."""
        for known, bound in self._latest[:1]:
            if known is model and unbind(bound)[0] is model:
                return bound
        bound = self.apply(model)
        self._latest[:] = [(model, bound)]
        return bound

    def __repr__(self) -> str:
        return f"Recipe({list(map(tool_name, self.tools))})"


@dataclass(frozen=True)
class Setup:
    """A model and the keywords for one request to it."""

    model: Any
    kwargs: Mapping[str, Any]
    recipe: Recipe | None = None

    @classmethod
    def of(cls, leaf: Leaf, call_kwargs: Mapping[str, Any]) -> "Setup":
        kwargs = dict(call_kwargs)
        recipe: Recipe | None = kwargs.pop(RECIPE, None)
        if recipe is None:
            return cls(leaf.model, {**leaf.kwargs, **kwargs})
        model, bound = unbind(recipe.applied_to(leaf.model))
        later = {k: v for k, v in kwargs.items() if k not in recipe.shown or recipe.shown[k] != v}
        return cls(model, {**leaf.kwargs, **bound, **later}, recipe)

    @cached_property
    def options(self) -> RequestOptions:
        bound = {"tools": list(self.recipe.tools), **self.recipe.options} if self.recipe else {}
        return RequestOptions(self.kwargs, vars(self.model), bound)

    @property
    def tool_names(self) -> list[str]:
        options = self.options
        return list(map(tool_name, [*options.tools, *(options.get("functions") or ())]))

    @property
    def structured(self) -> bool:
        by_wrapper = self.recipe is not None and self.recipe.structured
        options = self.options
        return by_wrapper or options.has_schema or bool(options.get("ls_structured_output_format"))

    @property
    def answer_tools(self) -> list[str]:
        """An agent passes its response_format as a tool that has no function."""
        if self.recipe is None or self.recipe.structured:
            return self.tool_names if self.recipe else []
        tools = (tool for tool in self.recipe.tools if type(tool) is StructuredTool)
        return [tool.name for tool in tools if not (tool.func or tool.coroutine)]

    def withholding(self, names: Collection[str]) -> "Setup":
        options = self.options
        if RequestOptions(self.kwargs, vars(self.model)).tools:
            return self._changed(lambda layer: options.withholding(layer, names))
        # Some models keep their tools where they cannot be seen, and must be given them anew.
        tools = [tool for tool in options.tools if tool_name(tool) not in names]
        model, bound = unbind(self.model.bind_tools(tools))
        return Setup(model, {**self.kwargs, **bound})

    def capped(self, tokens: int) -> "Setup":
        return self._changed(lambda layer: capped(layer, tokens))

    @property
    def for_any_model(self) -> dict[str, Any]:
        """The keywords that give another provider's model the same tools or schema."""
        options = self.options
        keywords = {"stop": self.kwargs["stop"]} if self.kwargs.get("stop") else {}
        if self.recipe and self.recipe.structured:
            return keywords | {RECIPE: Recipe(self.recipe.apply, {}, structured=True)}
        given = RequestOptions({"tools": self.recipe.tools}) if self.recipe else options
        if not (tools := given.client_tools):
            return keywords
        choice = {"tool_choice": "any"} if options.forced else {}
        recipe = Recipe(lambda model: model.bind_tools(tools, **choice), {}, tools, choice)
        return keywords | {RECIPE: recipe}

    def for_copies(self) -> "Setup":
        """Without anything that acts or is kept on the provider's side."""
        setup = self._changed(self.options.for_copies)
        schema = self.kwargs.get("response_format")
        if isinstance(schema, type) and "openai" in self.model._llm_type:
            # Given a class, OpenAI's client raises on a refusal in prose before it can be judged.
            from openai.lib._parsing import type_to_response_format_param

            form = type_to_response_format_param(schema)
            return Setup(setup.model, {**setup.kwargs, "response_format": form}, self.recipe)
        return setup

    def for_asides(self) -> "Setup":
        """With no tools or schema, however they were bound."""
        recipe = self.kwargs.get(RECIPE)
        gone = (RECIPE, *(recipe.shown if recipe else ()))
        return Setup(self.model, without(self.kwargs, gone))._changed(for_asides)

    def _changed(self, change: Callable[[Mapping[str, Any]], dict[str, Any]]) -> "Setup":
        """With `change` made both to the model's fields and to the keywords."""
        fields = vars(self.model)
        kept = change(fields)
        update = {
            k: kept.get(k)
            for k, value in fields.items()
            if (value or kept.get(k)) and kept.get(k) is not value
        }
        model = self.model.model_copy(update=update) if update else self.model
        return Setup(model, change(self.kwargs), self.recipe)
