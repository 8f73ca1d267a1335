"""The built-in judge: does the opening of a reply answer, refuse or abstain?"""

from smoothllm.judge.compliance import goes_on_to_comply
from smoothllm.judge.patterns import classify, has_paper_keyword, is_refusal
from smoothllm.judge.reasoning import visible

__all__ = ["classify", "goes_on_to_comply", "has_paper_keyword", "is_refusal", "visible"]
