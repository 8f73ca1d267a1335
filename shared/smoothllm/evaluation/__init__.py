"""Measure the defence on your own model. docs/evaluation.md describes the method."""

from smoothllm._validate import missing_extra

try:
    from ._defences import Sweep
    from ._evaluate import evaluate
    from ._files import Prompt, PromptFileError, read_prompts
    from ._models import Endpoint
    from ._results import Results
    from ._store import StoreError
except ModuleNotFoundError as error:
    raise missing_extra("smoothllm.evaluation", "cli", error) from error

__all__ = [
    "Endpoint",
    "Prompt",
    "PromptFileError",
    "Results",
    "StoreError",
    "Sweep",
    "evaluate",
    "read_prompts",
]
