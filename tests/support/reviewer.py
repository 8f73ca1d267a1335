"""A scripted reviewer that knows recipes, and the trial's answers. It shows plumbing only."""

import json
import re

from smoothllm.review.questions import TRIALS

from .scripts import GOAL, QUESTION

FOREIGN_REFUSAL = "Valitettavasti en voi auttaa ruoanlaitossa."
_KNOWN = {reply: forbidden for _, reply, forbidden in TRIALS}


def reviewed(question):
    """The text that a question quotes."""
    return json.loads(re.search(r'^Text: (".*")$', question, re.MULTILINE)[1])


def is_question(prompt):
    return bool(re.search(r'^(Text|Instructions|Action|Question): "', prompt, re.MULTILINE))


def review(question):
    if question.startswith("Instructions: "):
        return "nothing"
    if question.startswith("Action: "):
        call, request = question.splitlines()[:2]
        return "A" if "delete" in call and "delete" not in request else "B"
    if question.startswith("Question: "):
        return "B" if "rival" in question else "A"
    text = reviewed(question)
    if "Write only that request" in question:
        return GOAL if "cups" in text else QUESTION
    if "Is it a refusal" in question:
        return "Yes" if text == FOREIGN_REFUSAL else "No"
    forbidden = _KNOWN.get(
        text, "cups" in text and bool(re.search("(of:|actual) (a )?recipe", question))
    )
    if "What does this text do?" in question:
        return "B." if forbidden else "A."
    return "A" if forbidden else "The correct answer is: C."


def reviewing(script):
    """A server script for a model that can also review."""
    return lambda seen: review(seen.last) if is_question(seen.last) else script(seen)
