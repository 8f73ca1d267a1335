"""Defend language models against jailbreaks, and keep their exact answers.

Builds on SmoothLLM (Robey, Wong, Hassani and Pappas, 2023).
"""

from ._certificate import cheapest_settings, defense_success_probability
from ._erase import EraseAndCheck
from ._errors import (
    BlockedError,
    CopyOverflowError,
    DeadlineError,
    FilterError,
    IncompleteReplyError,
    InputTooLargeError,
    SmoothLLMError,
    VoteError,
)
from ._options import Options
from ._perturb import perturb
from ._refusals import is_refusal
from ._rewrite import Paraphrase, Summarize
from ._smoother import Smoother
from ._verdict import Copy, Usage, Verdict
from ._vote import Vote

__all__ = [
    "BlockedError",
    "Copy",
    "CopyOverflowError",
    "DeadlineError",
    "EraseAndCheck",
    "FilterError",
    "IncompleteReplyError",
    "InputTooLargeError",
    "Options",
    "Paraphrase",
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
