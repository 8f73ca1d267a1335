"""Tools on a request: binding them, withholding some, and keeping server-side ones from copies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.tools import StructuredTool

from smoothllm.adapter import TOOL_OPTIONS, Request, RequestOptions, for_asides, tool_name, without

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
        model, bound = unbind(recipe.apply(leaf.model))
        later = {k: v for k, v in kwargs.items() if k not in recipe.shown or recipe.shown[k] != v}
        return cls(model, {**leaf.kwargs, **bound, **later}, recipe)

    @property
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

    def offering(self, request: Request) -> "Setup":
        """Without the tools that the request withholds."""
        options = self.options
        tools = request.offered((self.recipe and self.recipe.tools) or options.tools)
        choice = "any" if options.forces_tool and tools else None
        gone = ("tools", "tool_choice") if tools else TOOL_OPTIONS
        bare = self._changed(lambda layer: without(layer, gone))
        if not tools and "tools" in self.kwargs:
            return bare
        settings = {**(self.recipe.options if self.recipe else {}), "tool_choice": choice}
        model, bound = unbind(bare.model.bind_tools(tools, **settings))
        return Setup(model, {**bare.kwargs, **bound})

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
            k: kept.get(k) for k, value in fields.items() if value and kept.get(k) is not value
        }
        model = self.model.model_copy(update=update) if update else self.model
        return Setup(model, change(self.kwargs), self.recipe)
