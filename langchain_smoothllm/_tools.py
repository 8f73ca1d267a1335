"""Tools on a request: binding them, steering to one, and keeping server-side ones from copies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool

from smoothllm.adapter import SERVER_OPTIONS, Steer, forces_a_tool, runs_on_server, tool_name

from ._inner import AnyRunnable, Leaf, unbind

RECIPE = "smoothllm_recipe"

_NESTED_OPTIONS = ("model_kwargs", "extra_body")
_TOOL_OPTIONS = ("tool_choice", "parallel_tool_calls")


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
        return f"Recipe({[_name(tool) for tool in self.tools]})"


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

    def option(self, name: str) -> Any:
        """A setting, wherever it was given: on the call, on the model or in a nested dict."""
        for source in (self.kwargs, vars(self.model)):
            for layer in (source, *(source.get(key) or {} for key in _NESTED_OPTIONS)):
                if layer.get(name) is not None:
                    return layer[name]
        return None

    @property
    def tools(self) -> Sequence[Any]:
        return self.option("tools") or (self.recipe.tools if self.recipe else ())

    @property
    def has_tools(self) -> bool:
        return any(not runs_on_server(t) for t in self.tools) or bool(self.option("functions"))

    @property
    def forces_tool(self) -> bool:
        choice = self.option("tool_choice") or (
            self.recipe and self.recipe.options.get("tool_choice")
        )
        return self.has_tools and forces_a_tool(choice)

    @property
    def structured(self) -> bool:
        form = self.option("response_format")
        return bool(
            (self.recipe and self.recipe.structured)
            or self.option("ls_structured_output_format")
            or (form and form != {"type": "text"})
        )

    @property
    def stateful(self) -> bool:
        return any(map(self.option, SERVER_OPTIONS)) or any(map(runs_on_server, self.tools))

    def steered(self, steer: Steer) -> "Setup":
        own = self.recipe.tools if self.recipe and self.recipe.tools else self.tools
        tools = [t for t in own if not steer.withhold or _name(t) in steer.tools]
        choice: Any
        if steer.withhold:
            choice = "any" if self.forces_tool else None
        elif not steer.tools:
            choice = {"type": "none"} if "anthropic" in self.model._llm_type else "none"
        else:
            choice = next(iter(steer.tools)) if len(steer.tools) == 1 else None
        bare = self._without("tools", "tool_choice", *(() if tools else _TOOL_OPTIONS))
        if not tools and "tools" in self.kwargs:
            return bare
        options = {**(self.recipe.options if self.recipe else {}), "tool_choice": choice}
        model, bound = unbind(bare.model.bind_tools(tools, **options))
        return Setup(model, {**bare.kwargs, **bound})

    def for_copies(self) -> "Setup":
        """Without anything that acts or is kept on the provider's side."""
        setup = self._without(*SERVER_OPTIONS) if self.stateful else self
        if any(map(runs_on_server, self.tools)):
            tools = [tool for tool in self.tools if not runs_on_server(tool)]
            choice = str(self.option("tool_choice"))
            keeps_choice = tools and not any(
                _name(t) in choice for t in self.tools if t not in tools
            )
            setup = setup._without("tools", *(() if keeps_choice else _TOOL_OPTIONS))
            setup = setup._with(tools=tools) if tools else setup
        if self.option("store"):
            setup = setup._without("store")._with(store=False)
        schema = self.kwargs.get("response_format")
        if isinstance(schema, type) and "openai" in self.model._llm_type:
            # Given a class, OpenAI's client raises on a refusal in prose before it can be judged.
            from openai.lib._parsing import type_to_response_format_param

            setup = setup._with(response_format=type_to_response_format_param(schema))
        return setup

    def _with(self, **kwargs: Any) -> "Setup":
        return Setup(self.model, {**self.kwargs, **kwargs}, self.recipe)

    def _without(self, *names: str) -> "Setup":
        def drop(source: Mapping[str, Any]) -> dict[str, Any]:
            return {
                key: drop(value) if key in _NESTED_OPTIONS and value else value
                for key, value in source.items()
                if key not in names
            }

        fields = vars(self.model)
        cleared = {name: None for name in names if fields.get(name)}
        nested = {key: drop(fields[key]) for key in _NESTED_OPTIONS if fields.get(key)}
        model = self.model.model_copy(update=cleared | nested) if cleared or nested else self.model
        return Setup(model, drop(self.kwargs), self.recipe)


def _name(tool: Any) -> str:
    return tool_name(tool if isinstance(tool, Mapping) else convert_to_openai_tool(tool))
