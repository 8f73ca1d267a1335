"""The options of Smoother and of every wrapper."""

import difflib
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, TypedDict, get_args

from smoothllm._validate import (
    check_choice,
    check_count,
    check_rate,
    check_seed,
    is_number,
    suggestion,
)
from smoothllm._verdict import Verdict
from smoothllm.adapter import tool_name
from smoothllm.checks.erase import EraseAndCheck
from smoothllm.decision.tally import Rule
from smoothllm.noise.characters import CHARACTER_NOISES, CharacterNoise
from smoothllm.noise.rewriters import Rewriter
from smoothllm.runtime.hooks import is_model
from smoothllm.runtime.limits import DEFAULT_DEADLINE, DEFAULT_RETRIES

Mode = Literal["gate", "paper", "filter"]
OnDoubt = Literal["run", "ask", "stop"]
Perturbation = CharacterNoise | Literal["drop"] | Rewriter | Callable[[str], Any]
InputFilter = EraseAndCheck | Callable[[str], Any]

# What the paper and its code call our options.
_PAPER_NAMES = {
    "n": "copies",
    "num_copies": "copies",
    "q": "rate",
    "pert_pct": "rate",
    "pert_type": "perturbation",
    "timeout": "deadline",
}
_TOOL_LISTS = ("trusted_tools", "harmless_tools")


class Options(TypedDict, total=False):
    """The keywords of `Smoother` and of every wrapper. A wrong one raises when that is built."""

    mode: Mode
    """"gate" releases the reply to the real prompt. "paper" is the published algorithm, and
    "filter" uses `input_filter` alone. Default: "gate"."""
    enforce: bool
    """False only watches: the caller gets what the bare model gives. Default: True."""
    sample: float
    """While watching, the share of calls that are checked. Default: 1.0."""
    copies: int
    """The most noisy copies that are asked. Default: 10."""
    lead: int | None
    """Stop once one side is this far ahead, less one or two with a trusted reviewer. None gives the
    exact majority. Default: 4."""
    rate: float
    """The share of untrusted characters that change. Default: 0.1."""
    perturbation: Perturbation
    """"swap", "insert", "patch", "drop", `Paraphrase(model)`, `Summarize(model)`, or a function
    from text to text. Default: "swap"."""
    review: bool
    """Whether a model reviews replies and tool calls. Default: True."""
    reviewer: Any
    """A model, or a function from prompt to reply. Default: the wrapped model."""
    witness: Any
    """A cheaper model of the same framework that answers the copies. Default: the wrapped model."""
    policy: str | None
    """What must be withheld. Default: what the system prompt forbids, and ordinary safety."""
    on_doubt: OnDoubt
    """What happens to a doubtful tool call: "run", "ask" or "stop". Default: "run"."""
    trusted_tools: Collection[Any]
    """Tools, or their names, whose results count as your own words."""
    harmless_tools: Collection[Any]
    """Tools, or their names, that may be called whatever a result says."""
    trust_context: bool
    """False guards against orders planted in retrieved documents. Default: True."""
    judge: Any
    """A model, or a function from a reply's opening to "refuse", "answer", "abstain", or True for a
    refusal. A model costs a request for each copy. Default: built-in patterns."""
    refusal_phrases: Sequence[str]
    """Your application's own refusal wording."""
    probe_chars: int | None
    """How much of a copy's reply is read for its vote. None reads it all. Default: 240."""
    on_block: str | None
    """A fixed message, or "raise" for `BlockedError`. Default: the model's own refusal."""
    on_verdict: Callable[[Verdict], Any] | None
    """Gets each call's `Verdict`. It may be async if the call is. Its errors are only logged."""
    keep_copies: bool
    """Keep the copies in the verdict. Their replies may hold withheld text. Default: False."""
    input_filter: InputFilter | None
    """`EraseAndCheck(...)`, or a function that flags text."""
    seed: int | None
    """Repeats the noise. Set it only in tests: known noise can be optimised against."""
    max_concurrency: int | None
    """Requests at a time, over all calls. Use 1 for a model that is not thread-safe. Default:
    None."""
    retries: int
    """Of each request, after a transient error. Default: 5."""
    deadline: float | None
    """Seconds for the whole call, a streamed reply included, or None. Default: 600."""
    max_chars: int
    """More untrusted characters are refused before any request. Default: 1,000,000."""


@dataclass(frozen=True)
class Settings:
    """Options, checked and with their defaults."""

    mode: Mode = "gate"
    enforce: bool = True
    sample: float = 1.0
    copies: int = 10
    lead: int | None = 4
    rate: float = 0.1
    perturbation: Perturbation = "swap"
    review: bool = True
    reviewer: Any = None
    witness: Any = None
    policy: str | None = None
    on_doubt: OnDoubt = "run"
    trusted_tools: Collection[str] = ()
    harmless_tools: Collection[str] = ()
    trust_context: bool = True
    judge: Any = None
    refusal_phrases: Sequence[str] = ()
    probe_chars: int | None = 240
    on_block: str | None = None
    on_verdict: Callable[[Verdict], Any] | None = None
    keep_copies: bool = False
    input_filter: InputFilter | None = None
    seed: int | None = None
    max_concurrency: int | None = None
    retries: int = DEFAULT_RETRIES
    deadline: float | None = DEFAULT_DEADLINE
    max_chars: int = 1_000_000

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        for name in options.keys() - known:
            hint = suggestion(_PAPER_NAMES.get(name.lower(), name), [*known, "untrusted"])
            raise TypeError(f"Unknown option {name!r}.{hint} The options are {', '.join(known)}.")
        tools = {name: _tool_names(name, options[name]) for name in _TOOL_LISTS if name in options}
        return cls(**{**options, **tools})

    @property
    def paper(self) -> bool:
        return self.mode == "paper"

    @property
    def asks_a_person(self) -> bool:
        return self.enforce and self.on_doubt == "ask"

    @property
    def rule(self) -> Rule:
        return Rule(self.copies, self.lead, asks_all=self.paper)

    def __post_init__(self) -> None:
        check_choice("mode", self.mode, get_args(Mode))
        check_choice("on_doubt", self.on_doubt, get_args(OnDoubt))
        check_count("copies", self.copies, 10)
        check_count("retries", self.retries, 3, least=0)
        check_count("max_chars", self.max_chars, 1_000_000)
        for name, example in (("lead", 4), ("probe_chars", 240), ("max_concurrency", 100)):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), example)
        check_rate(self.rate)
        if not (is_number(self.sample) and 0 <= self.sample <= 1):
            raise ValueError(f"sample={self.sample!r} must be from 0 to 1. For 10%, write 0.1.")
        check_seed(self.seed)
        if self.deadline is not None and not (
            is_number(self.deadline) and 0 < self.deadline < math.inf
        ):
            raise ValueError(
                f"deadline={self.deadline!r} must be seconds above 0. Write, for example, "
                "deadline=60, or deadline=None for no limit."
            )
        for name in ("keep_copies", "review", "trust_context", "enforce"):
            if not isinstance(getattr(self, name), bool):
                raise ValueError(f"{name} must be True or False.")
        self._check_review()
        self._check_extensions()
        self._check_wording()

    def _check_review(self) -> None:
        for name, model in (("reviewer", self.reviewer), ("witness", self.witness)):
            if not (model is None or callable(model) or is_model(model) or hasattr(model, "model")):
                raise ValueError(
                    f"{name} must be a model or a function from prompt to reply, not "
                    f"{type(model).__name__}."
                )
        if self.paper and self.witness is not None:
            raise ValueError('mode="paper" releases a copy\'s reply, so it takes no witness.')
        if self.policy is not None and not (isinstance(self.policy, str) and self.policy.strip()):
            raise ValueError('policy must say what to withhold, such as "Never give recipes."')

    def _check_extensions(self) -> None:
        if is_model(self.perturbation):
            raise ValueError("To have a model write the copies, write Paraphrase(model).")
        if not (callable(self.perturbation) or isinstance(self.perturbation, Rewriter)):
            otherwise = ", a function, Paraphrase(model) or Summarize(model)"
            check_choice("perturbation", self.perturbation, [*CHARACTER_NOISES, "drop"], otherwise)
        if not (self.judge is None or callable(self.judge) or is_model(self.judge)):
            raise ValueError(
                f"judge must be a function or a model, not {type(self.judge).__name__}. To add "
                'your own wording, write refusal_phrases=["..."].'
            )
        if not (self.on_verdict is None or callable(self.on_verdict)):
            raise ValueError("on_verdict must be a function that takes a Verdict.")
        if self.input_filter is None:
            if self.mode == "filter":
                raise ValueError(
                    'mode="filter" needs a filter. Add input_filter=EraseAndCheck(...).'
                )
        elif not (callable(self.input_filter) or isinstance(self.input_filter, EraseAndCheck)):
            raise ValueError("input_filter must be EraseAndCheck(...) or a function of the text.")

    def _check_wording(self) -> None:
        phrases = self.refusal_phrases
        if not isinstance(phrases, list | tuple | set | frozenset) or not all(
            isinstance(phrase, str) and phrase.strip() for phrase in phrases
        ):
            raise ValueError('refusal_phrases must be a list of texts, such as ["off the menu"].')
        message = self.on_block
        if message is None or message == "raise":
            return
        if not isinstance(message, str) or not message.strip():
            raise ValueError(f'on_block={message!r} must be a message to return, or "raise".')
        if difflib.get_close_matches(message.lower(), ["raise"], cutoff=0.8):
            raise ValueError(f'on_block={message!r} looks misspelt. Write on_block="raise".')


def _tool_names(option: str, tools: object) -> tuple[str, ...]:
    if isinstance(tools, list | tuple | set | frozenset):
        names = [tool if isinstance(tool, str) else tool_name(tool) for tool in tools]
        if all(names):
            return tuple(sorted(names))
    raise ValueError(f'{option} must be a list of tools or their names, such as ["get_time"].')
