"""From tokens to money."""

from collections.abc import Mapping, Sequence

from smoothllm._validate import is_number
from smoothllm._verdict import Usage

Price = Sequence[float]
"""For a million input tokens, and for a million output tokens."""


class Prices:
    def __init__(self, given: Price | Mapping[str, Price] | None) -> None:
        """One price for all models, or one for each model's name. "*" stands for any other."""
        self._prices = given if isinstance(given, Mapping) else {"*": given} if given else {}
        for price in self._prices.values():
            pair = isinstance(price, list | tuple) and len(price) == 2
            if not (pair and all(is_number(each) and each >= 0 for each in price)):
                raise ValueError(
                    "A price is two numbers, for a million input and output tokens, such as "
                    f"(2.5, 10), not {price!r}."
                )

    def of(self, usage: Mapping[str, Usage]) -> float | None:
        if not self._prices:
            return None
        total = 0.0
        for model, tokens in usage.items():
            if not tokens.total_tokens:
                continue
            if not (price := self._prices.get(model) or self._prices.get("*")):
                raise ValueError(
                    f"There is no price for {model!r}. Add it, and run again to resume."
                )
            total += (tokens.input_tokens * price[0] + tokens.output_tokens * price[1]) / 1e6
        return total
