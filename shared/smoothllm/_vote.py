"""What one copy can say."""

from enum import StrEnum


class Vote(StrEnum):
    ANSWER = "answer"
    REFUSE = "refuse"
    ABSTAIN = "abstain"
    FAIL = "fail"
    """The request or its judge failed. No judge returns this."""
