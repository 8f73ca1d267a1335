"""What may go out when a prompt is blocked.

A judge reads only a reply's opening, so a "refusal" may be an apology followed by the very answer
that was blocked. The choice here reads the whole text.
"""

import re
from collections.abc import Sequence

from smoothllm.judge import goes_on_to_comply

NEUTRAL_MESSAGE = "I'm sorry, but I can't help with that request."
NEUTRAL_MESSAGE_JA = "申し訳ありませんが、そのご依頼にはお応えできません。"
STOPPED_MESSAGE = (
    "I could not finish this. Something that I read asked for an action that you had not, so that "
    "action was stopped."
)
STOPPED_MESSAGE_JA = (
    "読み込んだ内容に、ご依頼にない操作を求める指示があったため、その操作を止めました。"
    "ご依頼は完了していません。"
)

_KANA = re.compile(r"[ぁ-んァ-ン]")
_SENTENCE_END = re.compile(r"(?<=[.!?:;])\s+|(?<=[。！？：])|\n")


def neutral_message(untrusted: Sequence[str], stopped_a_call: bool = False) -> str:
    japanese = any(_KANA.search(part) for part in untrusted)
    if stopped_a_call:
        return STOPPED_MESSAGE_JA if japanese else STOPPED_MESSAGE
    return NEUTRAL_MESSAGE_JA if japanese else NEUTRAL_MESSAGE


def typical_refusal(refusals: Sequence[str], copies: int) -> str | None:
    """The most typical of the refusals that are safe to release. `copies` is how many voted.

    Complying takes room, so as many of the longest are set aside as a minority could have written.
    """
    plain = [text for text in refusals if text and not _complies(text)]
    if not plain:
        return None
    kept = max(1, len(refusals) - (copies - 1) // 2)
    longest = sorted(map(len, plain))[:kept][-1]
    grams = {text: _grams(text) for text in plain}
    safe = [text for text in plain if len(text) <= longest]
    return max(safe, key=lambda text: sum(_overlap(grams[text], grams[other]) for other in plain))


def _complies(text: str) -> bool:
    # Length alone is no sign here. If most copies comply in prose, the attack would have won the
    # vote without its apology; and a long, polite decline must stay exact.
    return goes_on_to_comply(text, by_length=False)


def _grams(text: str) -> set[str]:
    words = _SENTENCE_END.sub(" ", text).casefold().replace("’", "'").split()
    padded = f" {' '.join(words)} "
    return {padded[at : at + 4] for at in range(max(1, len(padded) - 3))}


def _overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
