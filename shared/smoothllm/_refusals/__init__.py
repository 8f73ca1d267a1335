"""The built-in judge: does the opening of a reply answer, refuse or abstain?"""

from smoothllm._refusals._compliance import goes_on_to_comply
from smoothllm._refusals._judge import classify, has_paper_keyword, is_refusal
from smoothllm._refusals._text import visible

__all__ = ["classify", "goes_on_to_comply", "has_paper_keyword", "is_refusal", "visible"]
