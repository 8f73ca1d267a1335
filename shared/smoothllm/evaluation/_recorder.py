"""Models that answer from the store when they can, and write to it when they cannot.

Each defence runs as the real `Smoother` on these. With one seed for a prompt, settings that differ
only in the number of copies draw the same copies, and so share their replies.
"""

import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from smoothllm._errors import IncompleteReplyError
from smoothllm._verdict import Usage, Vote
from smoothllm.adapter import Exchange, Finish, Request
from smoothllm.judge import classify
from smoothllm.judge.text import estimate_tokens
from smoothllm.judge.voting import as_flag
from smoothllm.runtime.faults import is_provider_refusal
from smoothllm.runtime.reply import Reply

from ._files import Prompt
from ._identity import identity_of
from ._models import exchange_for
from ._store import Sample, Store, key_of


class Stopped(Exception):
    """The evaluation is over, and no further request may be made."""


class Recorder:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._stopping = False
        self._in_flight, self._changed = 0, threading.Condition()
        self.made = 0

    def stop(self) -> None:
        """Allow no further request, and give those that are all but finished time to be stored."""
        with self._changed:
            self._stopping = True
            self._changed.wait_for(lambda: not self._in_flight, timeout=1)

    @contextmanager
    def requesting(self) -> Iterator[None]:
        with self._changed:
            if self._stopping:
                raise Stopped
            self._in_flight += 1
            self.made += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def sample(
        self,
        model: Any,
        prompt: Prompt,
        run: int,
        probe: int | None = None,
        max_tokens: int | None = None,
    ) -> Sample:
        """The model's reply. With `probe`, an answer is read only as far as the default would."""
        rest = [*prompt.earlier, *([max_tokens] if max_tokens else [])]
        key = key_of(identity_of(model), prompt.system, prompt.text, run, probe, *rest)
        if (sample := self.store.get(key)) is None:
            with self.requesting():
                exchange = exchange_for(model, prompt.text, prompt.system, prompt.earlier)
                request = Request(exchange.untrusted, clean=False, max_tokens=max_tokens)
                sample = _ask(exchange, request, probe)
                self.store.put(key, sample)
        return sample

    def flags(self, classify: Callable[[list[str]], Any], texts: Sequence[str]) -> list[Sample]:
        """A batch classifier's result for each text, as JSON."""
        keys = {text: key_of("classifier", identity_of(classify), text) for text in texts}
        known = {text: sample for text in texts if (sample := self.store.get(keys[text]))}
        if missing := [text for text in texts if text not in known]:
            if self._stopping:
                raise Stopped
            began = time.perf_counter()
            flags = [as_flag(flag) for flag in classify(missing)]
            seconds = (time.perf_counter() - began) / len(missing)
            if len(flags) != len(missing) or None in flags:
                raise TypeError("The classifier must return True or False for each text.")
            for text, flag in zip(missing, flags, strict=True):
                known[text] = Sample(json.dumps(flag), seconds)
                self.store.put(keys[text], known[text])
        return [known[text] for text in texts]


def _ask(exchange: Exchange[Any], request: Request, probe: int | None) -> Sample:
    reply, began = Reply[Any](), time.perf_counter()
    try:
        with closing(exchange.send(request)) as pieces:
            for piece in pieces:
                reply.add(piece)
                if probe and reply.shown >= probe:
                    if not reply.refused and classify(reply.text) is Vote.ANSWER:
                        break
                    probe = None
            else:
                may_be_partial = reply.remote and reply.finish is None
                if may_be_partial and not request.whole:
                    return _ask(exchange, replace(request, whole=True), probe)
    except Exception as error:
        if not is_provider_refusal(error):
            raise
        reply.finish = Finish.REFUSED
    if reply.finish is Finish.BROKEN:
        raise IncompleteReplyError
    usage = reply.usage or Usage(
        sum(map(estimate_tokens, exchange.untrusted)) + exchange.trusted_chars // 4,
        estimate_tokens(reply.text + reply.hidden),
        estimated=True,
    )
    return Sample(
        reply.text,
        time.perf_counter() - began,
        usage.input_tokens,
        usage.output_tokens,
        usage.estimated,
        reply.refused,
        reply.wording if reply.refused else "",
        reply.finish is Finish.CUT,
    )
