"""Erase-and-check (Kumar et al., 2023): flag a prompt if a filter flags it with tokens erased."""

import math
import random
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import aclosing, closing
from contextvars import copy_context
from itertools import combinations, islice
from typing import Any, Literal, get_args

from smoothllm._errors import InputTooLargeError
from smoothllm._validate import check_choice, check_count, check_rate, check_seed
from smoothllm.checks.classifiers import Classifier
from smoothllm.noise.words import Words
from smoothllm.runtime.jobs import Settle, Wait
from smoothllm.runtime.limits import Limits
from smoothllm.runtime.scheduler import Plan, Scheduler, Signal
from smoothllm.runtime.slots import Claims
from smoothllm.runtime.tasks import Tasks
from smoothllm.runtime.threads import Threads

EraseMode = Literal["suffix", "insertion", "infusion"]


class _Tokens:
    """A text as a user's tokenizer splits it."""

    def __init__(self, text: str, tokenizer: Any) -> None:
        self._join: Callable[[list[Any]], str]
        if hasattr(tokenizer, "add_special_tokens"):  # Hugging Face
            encoded = tokenizer.encode(text, add_special_tokens=False)
            self._tokens, self._join = getattr(encoded, "ids", encoded), tokenizer.decode
        elif hasattr(tokenizer, "decode"):
            self._tokens, self._join = tokenizer.encode(text), tokenizer.decode
        else:
            self._tokens = list(tokenizer(text))
            self._join = ("" if "".join(self._tokens) == text else " ").join

    def __len__(self) -> int:
        return len(self._tokens)

    def without(self, erased: Collection[int]) -> str:
        return self._join([token for at, token in enumerate(self._tokens) if at not in erased])


class EraseAndCheck:
    """An input filter. What `is_harmful` flags plain, it flags with `max_erase` tokens added.

    Args:
        is_harmful: A function from text to bool; with `batched`, from a list of texts to a list
            of bools; or, with `policy`, a LangChain or LlamaIndex model.
        mode: Where the added tokens may be: at the end ("suffix"), in one block anywhere
            ("insertion"), or anywhere at all ("infusion"). For n tokens and d erased, these take
            d + 1, about n x d, and about n to the power d checks.
        policy: What the model should flag, in your words.
        sample: Check only this random share of the erased versions, without the guarantee.
        tokenizer: An object with `encode` and `decode`, or a function from text to strings. By
            default tokens are words, and characters in scripts without spaces.
        max_checks: A prompt that needs more checks than this is refused before the first.

    The guarantee holds up to the white space around an erased place. A filter that fails, or
    returns anything but a boolean, raises `FilterError`. A model that refuses flags the text.
    """

    def __init__(
        self,
        is_harmful: Any,
        mode: EraseMode = "suffix",
        max_erase: int = 20,
        *,
        batched: bool = False,
        policy: str | None = None,
        sample: float = 1.0,
        seed: int | None = None,
        tokenizer: Any = None,
        batch_size: int = 16,
        max_checks: int = 5000,
    ) -> None:
        check_choice("mode", mode, get_args(EraseMode))
        check_count("max_erase", max_erase, 20, least=0)
        check_count("batch_size", batch_size, 16)
        check_count("max_checks", max_checks, 5000)
        check_rate(sample, "sample")
        check_seed(seed)
        if not (tokenizer is None or callable(tokenizer) or hasattr(tokenizer, "decode")):
            raise TypeError("tokenizer must have encode and decode, or be a function of text.")
        self._classifier = Classifier(is_harmful, batched, policy)
        self._mode, self._max_erase, self._tokenizer = mode, max_erase, tokenizer
        self._sample, self._seed = sample, seed
        self._batch_size, self._max_checks = batch_size, max_checks

    def flags(self, prompt: str) -> bool:
        limits = Limits()
        driver = Threads(Claims(limits.slots, limits.deadline), copy_context)
        with closing(driver.drive(self._standalone(Scheduler(driver, limits), prompt))) as results:
            return next(results)

    async def aflags(self, prompt: str) -> bool:
        limits = Limits()
        driver = Tasks(Claims(limits.slots, limits.deadline), copy_context)
        steps = self._standalone(Scheduler(driver, limits), prompt)
        async with aclosing(driver.drive(steps)) as results:
            return await anext(results)

    def plan(self, scheduler: Scheduler, parts: Sequence[str]) -> Plan[tuple[bool, int]]:
        """Whether the parts are flagged, and the checks made. For the core, not for users."""
        texts, tokens = self._split(parts)
        self._within_budget(tokens)
        versions = self._versions(texts, tokens)
        # The plain texts go first, by themselves, since most flags come from them.
        checks, size = 0, min(len(texts), self._batch_size)
        while batch := list(islice(versions, size)):
            size = self._batch_size
            flagged, made = yield from self._classifier.check(scheduler, batch)
            checks += made
            if flagged:
                return True, checks
        return False, checks

    def count_checks(self, parts: Sequence[str]) -> int:
        """The most checks that these texts need. Past `max_checks`, raises as `flags` would."""
        return self._within_budget(self._split(parts)[1])

    def _split(self, parts: Sequence[str]) -> tuple[list[str], list[Words | _Tokens]]:
        # Each part may carry its own suffix, and a request may be split across parts.
        texts = list(dict.fromkeys([*parts, "\n".join(parts)]))
        tokenizer = self._tokenizer
        return texts, [Words(t) if tokenizer is None else _Tokens(t, tokenizer) for t in texts]

    def _standalone(
        self, scheduler: Scheduler, prompt: str
    ) -> Generator[Wait | Settle | bool, None, None]:
        if not isinstance(prompt, str):
            raise TypeError(f"prompt must be a str, not {type(prompt).__name__}.")

        def main() -> Generator[Signal | bool, None, None]:
            flagged, _ = yield from self.plan(scheduler, [prompt])
            yield flagged

        return scheduler.run(main())

    def _versions(self, texts: list[str], tokens: Sequence[Words | _Tokens]) -> Iterator[str]:
        """The plain texts, then their erased versions, each once."""
        rng = random.Random(self._seed)

        def all_versions() -> Iterator[str]:
            yield from texts
            for each in tokens:
                for erased in self._erasures(len(each), rng):
                    yield each.without(erased)

        seen = set()
        for version in all_versions():
            if version.strip() and version not in seen:
                seen.add(version)
                yield version

    def _ways(self, length: int) -> Iterator[tuple[int, int]]:
        """Each number of tokens to erase, with the number of ways to do so."""
        for size in range(1, min(self._max_erase, length - 1) + 1):
            if self._mode == "infusion":
                yield size, math.comb(length, size)
            else:
                yield size, 1 if self._mode == "suffix" else length - size + 1

    def _share(self, total: int) -> int:
        return -(-total * round(self._sample * 10**9) // 10**9)

    def _erasures(self, length: int, rng: random.Random) -> Iterator[Collection[int]]:
        ways = dict(self._ways(length))
        total = sum(ways.values())
        if self._mode == "infusion" and self._sample < 1:  # Too many to list and then pick from.
            drawn: set[frozenset[int]] = set()
            while len(drawn) < self._share(total):
                (size,) = rng.choices(list(ways), list(ways.values()))
                drawn.add(frozenset(rng.sample(range(length), size)))
            return iter(drawn)
        if self._mode == "infusion":
            return (set(chosen) for size in ways for chosen in combinations(range(length), size))
        blocks = [(size, length - back) for size, count in ways.items() for back in range(count)]
        picked = sorted(rng.sample(range(total), self._share(total)))
        return (range(blocks[at][1] - blocks[at][0], blocks[at][1]) for at in picked)

    def _within_budget(self, tokens: Sequence[Words | _Tokens]) -> int:
        lengths = [len(each) for each in tokens]
        needed = sum(1 + self._share(sum(n for _, n in self._ways(each))) for each in lengths)
        if needed > self._max_checks:
            count = f"{needed:,}" if needed < 10**30 else f"about 10^{int(math.log10(needed))}"
            raise InputTooLargeError(
                f"Erase-and-check would need {count} checks for {max(lengths):,} tokens with "
                f"mode={self._mode!r} and max_erase={self._max_erase}, past "
                f"max_checks={self._max_checks:,}. Lower max_erase, use a cheaper mode (suffix is "
                "the cheapest), check a share with sample=, or raise max_checks."
            )
        return needed
