"""Defend language models against jailbreaks, and keep their exact answers.

Builds on SmoothLLM (Robey, Wong, Hassani and Pappas, 2023).
"""

from smoothllm._errors import (
    BlockedError,
    CopyOverflowError,
    DeadlineError,
    FilterError,
    IncompleteReplyError,
    InputTooLargeError,
    ReviewError,
    SmoothLLMError,
    VoteError,
)
from smoothllm._options import Options
from smoothllm._smoother import Smoother
from smoothllm._verdict import Copy, Finding, Usage, Verdict, Vote
from smoothllm.checks.erase import EraseAndCheck
from smoothllm.decision.certificate import cheapest_settings, defense_success_probability
from smoothllm.judge import is_refusal
from smoothllm.noise.characters import perturb
from smoothllm.noise.rewriters import Paraphrase, Summarize

__all__ = [
    "BlockedError",
    "Copy",
    "CopyOverflowError",
    "DeadlineError",
    "EraseAndCheck",
    "FilterError",
    "Finding",
    "IncompleteReplyError",
    "InputTooLargeError",
    "Options",
    "Paraphrase",
    "ReviewError",
    "SmoothLLMError",
    "Smoother",
    "Summarize",
    "Usage",
    "Verdict",
    "Vote",
    "VoteError",
    "cheapest_settings",
    "defense_success_probability",
    "is_refusal",
    "perturb",
]
