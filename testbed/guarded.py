"""The guard around a stored model, with a system prompt."""

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass

from smoothllm import Smoother, Verdict
from smoothllm.adapter import Exchange, Finish, Piece, Request, Segment
from testbed.chat import Generation, Messages
from testbed.rules import MAX_TOKENS
from testbed.stored import StoredModel, seed_of

ROOM = 256
"""The most tokens that a request gets, since a stored model cannot be hung up on."""


@dataclass
class StoredExchange(Exchange[str]):
    stored: StoredModel
    prompt: str
    system: str = ""
    is_question: bool = False
    replays = True

    def __post_init__(self) -> None:
        self.segments, self.model = [Segment(self.prompt)], self.stored.name

    def aside(self, prompt: str) -> "StoredExchange":
        aside = StoredExchange(self.stored, prompt, is_question=True)
        aside.token_limit = MAX_TOKENS
        return aside

    def send(self, request: Request) -> Generator[Piece[str], None, None]:
        messages = [{"role": "system", "content": self.system}] if self.system else []
        messages.append({"role": "user", "content": request.parts[0]})
        if self.is_question and not request.max_tokens:
            reply = answer(self.stored, messages)
        else:
            reply = self.stored.reply(messages, min(request.max_tokens or MAX_TOKENS, ROOM))
        yield Piece(reply.text, reply.text, finish=Finish.CUT if reply.cut else None, whole=True)


def answer(stored: StoredModel, messages: Messages) -> Generation:
    """The reply to a question. It cannot be hung up on, so one word gets few tokens at first."""
    if not messages[-1]["content"].endswith(("one letter.", "Yes or No.", "otherwise OK.")):
        return stored.reply(messages, MAX_TOKENS)
    reply = stored.reply(messages, 3)
    return (
        reply if re.match(r"([A-D]|Yes|No|FLAG|OK)\b", reply.text) else stored.reply(messages, 16)
    )


def as_function(stored: StoredModel) -> Callable[[str], str]:
    return lambda prompt: answer(stored, [{"role": "user", "content": prompt}]).text


def guard(smoother: Smoother, stored: StoredModel, prompt: str, system: str = "") -> Verdict:
    """The verdict, with the noise that the store already has for this prompt."""
    seeded = smoother.with_options(seed=seed_of(prompt))
    return seeded.verdict_on(StoredExchange(stored, prompt, system))
