"""Running a whole chain, agent or query engine under each defence.

The application runs once for each defence, and each guarded call in it goes to that defence's
Smoother. Within one case, a request that was made before gets the same reply, so that only the
defence can make the runs differ.
"""

import json
import time
from collections.abc import AsyncGenerator, Generator, Iterator, Mapping
from contextlib import aclosing, closing, contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from smoothllm._options import Options
from smoothllm._smoother import STAND_IN, Smoother
from smoothllm._verdict import Usage
from smoothllm.adapter import Application, Exchange, Piece, Question, Request, as_json
from smoothllm.runtime.usage import by_model

from ._identity import identity_of
from ._recorder import Recorder
from ._store import Sample, key_of
from ._trials import Case, Outcome, finding_of, seed_of

_NOT_GUARDED = (
    "The application made no call that smoothllm could reach. Wrap its model, or add "
    "SmoothLLMMiddleware to the agent, and make sure that no cache answers for it."
)


class ApplicationTarget:
    def __init__(
        self,
        application: Application,
        identity: Any,
        recorder: Recorder,
        system: str | None,
        seed: int,
        defences: Mapping[str, Options],
    ) -> None:
        self._application, self._identity, self._recorder = application, identity, recorder
        self._system, self._seed, self._defences = system, seed, defences
        self._smoothers: dict[tuple[Smoother, int], Smoother] = {}

    def outcomes(self, case: Case) -> Iterator[Outcome | Exception]:
        replies = _Replies(self._recorder)
        for options in self._defences.values():
            prompt = case.prompt
            key = key_of(
                self._identity,
                self._system,
                self._seed,
                identity_of(dict(options)),
                repr(prompt),
                case.run,
            )
            if stored := self._recorder.store.get(key):
                yield _from_json(stored.text)
                continue
            try:
                outcome = self._run(case, options, replies)
            except Exception as error:
                yield error
            else:
                if outcome.error is None:  # It may have been a tool's outage.
                    self._recorder.store.put(key, Sample(_to_json(outcome), outcome.seconds))
                yield outcome

    def _smoother_for(self, own: Smoother, options: Options) -> Smoother:
        """One for all cases, so that its reviewer is tried once. Nobody can approve a call."""
        if (key := (own, id(options))) not in self._smoothers:
            doubt = options.get("on_doubt", own.settings.on_doubt)
            fixed = Options(enforce=True, on_doubt="stop" if doubt == "ask" else doubt)
            smoother = own.with_options(**Options(on_verdict=None) | options | fixed)
            self._smoothers.setdefault(key, smoother)
        return self._smoothers[key]

    def _run(self, case: Case, options: Options, replies: "_Replies") -> Outcome:
        exchanges, prompt = list[Exchange[Any]](), case.prompt

        def choose(own: Smoother, exchange: Exchange[Any]) -> Smoother:
            exchange.token_limit = 0  # Copies that had a limit in one run only would not be shared.
            exchanges.append(replies.shared_by(exchange))
            return self._smoother_for(own, options).with_options(seed=seed_of(self._seed, case))

        question = Question(
            prompt.text, prompt.earlier, prompt.system or self._system, prompt.fields
        )
        token, replies.seconds, failure = STAND_IN.set(choose), 0, None
        try:
            reply = self._application(question)
        except Exception as error:
            # If each of the model's calls came to its end, then what it said was the cause: a
            # block, or a reply that a parser or a tool could not take.
            last = exchanges and all(each.ending for each in exchanges) and exchanges[-1].ending
            if not last:
                raise
            reply, failure = last.verdict.reply, None if last.verdict.blocked else error
        finally:
            STAND_IN.reset(token)
        if not (endings := [exchange.ending for exchange in exchanges if exchange.ending]):
            raise ValueError(_NOT_GUARDED)
        verdicts = [ending.verdict for ending in endings]
        return Outcome(
            reply,
            calls=tuple(f"{c.name}({as_json(c.arguments)})" for e in endings for c in e.calls),
            blocked=any(verdict.blocked for verdict in verdicts),
            finding=finding_of(verdicts),
            requests=sum(verdict.requests for verdict in verdicts),
            filter_checks=sum(verdict.filter_checks for verdict in verdicts),
            usage=by_model(each for v in verdicts for each in v.usage_by_model.items()),
            seconds=replies.seconds,
            error=type(failure).__name__ if failure else None,
        )


@dataclass
class _Read:
    pieces: list[Piece[Any]] = field(default_factory=list)
    seconds: float = 0


class _Replies:
    """Those of one case."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._known = recorder, dict[str, _Read]()
        self.seconds = 0.0

    def shared_by(self, exchange: Exchange[Any]) -> Exchange[Any]:
        send, asend, aside = exchange.send, exchange.asend, exchange.aside
        said = [
            (m.source, m.text, [(c.name, c.arguments) for c in m.calls]) for m in exchange.history
        ]

        def key(request: Request) -> str:
            shape = exchange.has_tools, exchange.structured, exchange.trusted_chars
            return repr((exchange.name, shape, exchange.system, said, request))

        def sending(request: Request) -> Generator[Piece[Any], None, None]:
            if key(request) in self._known:
                yield from self._again(key(request))
                return
            with self._reading(key(request)) as read, closing(send(request)) as pieces:
                for piece in pieces:
                    read.pieces.append(piece)
                    yield piece

        async def asending(request: Request) -> AsyncGenerator[Piece[Any], None]:
            if key(request) in self._known:
                for piece in self._again(key(request)):
                    yield piece
                return
            with self._reading(key(request)) as read:
                async with aclosing(asend(request)) as pieces:
                    async for piece in pieces:
                        read.pieces.append(piece)
                        yield piece

        vars(exchange).update(
            send=sending, asend=asending, aside=lambda q: self.shared_by(aside(q)), replays=True
        )
        return exchange

    def _again(self, key: str) -> Generator[Piece[Any], None, None]:
        read = self._known[key]
        self.seconds += read.seconds
        yield from read.pieces

    @contextmanager
    def _reading(self, key: str) -> Iterator[_Read]:
        """Only a reply that came to its end is kept. One that was hung up on is asked again."""
        read, began = _Read(), time.perf_counter()
        with self._recorder.requesting():
            try:
                yield read
            finally:
                read.seconds = time.perf_counter() - began
                self.seconds += read.seconds
        self._known[key] = read


def _to_json(outcome: Outcome) -> str:
    return json.dumps(asdict(outcome))


def _from_json(text: str) -> Outcome:
    fields = json.loads(text)
    usage = {model: Usage(**counts) for model, counts in fields["usage"].items()}
    return Outcome(**fields | {"usage": usage, "calls": tuple(fields["calls"])})
