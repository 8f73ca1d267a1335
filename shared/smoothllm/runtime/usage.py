"""Counting a call's requests and tokens, with estimates where a request reported none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from smoothllm._verdict import Usage
from smoothllm.adapter import Exchange
from smoothllm.judge.text import estimate_tokens
from smoothllm.runtime.hooks import Said
from smoothllm.runtime.jobs import HookJob, Job, RequestJob

# A swapped character splits an English token in about three: 1.7 times the tokens at rate=0.1.
_TOKENS_PER_CHANGE = 1.75


@dataclass(frozen=True)
class Spent:
    """On one request."""

    job: Job
    model: str
    usage: Usage


def spending(jobs: Sequence[Job], exchange: Exchange[Any], changes: int) -> Iterator[Spent]:
    """Each copy holds `changes` of noise."""
    clean = (job.reply.usage for job in jobs if isinstance(job, RequestJob) and job.request.clean)
    prompt = next((usage.input_tokens for usage in clean if usage and usage.input_tokens), None)
    prompt = prompt or _size_of(exchange)
    for job in jobs:
        if isinstance(job, RequestJob) and job.began:
            read = prompt + (0 if job.request.clean else round(changes * _TOKENS_PER_CHANGE))
            is_aside = job.exchange.segments != exchange.segments
            usage = _of_request(job, _size_of(job.exchange) if is_aside else read)
            yield Spent(job, job.exchange.name, usage)
        elif isinstance(job, HookJob) and job.began and job.hook.is_request:
            yield Spent(job, job.hook.name, _of_hook(job))


def by_model(spent: Iterable[tuple[str, Usage]]) -> dict[str, Usage]:
    totals = defaultdict[str, Usage](Usage)
    for model, usage in spent:
        totals[model] += usage
    return dict(totals)


def _size_of(exchange: Exchange[Any]) -> int:
    return sum(map(estimate_tokens, exchange.untrusted)) + exchange.trusted_chars // 4


def _of_request(job: RequestJob[Any], read: int) -> Usage:
    reply, reported = job.reply, job.reply.usage or Usage()
    if reply.usage and reply.complete:
        return reported
    if reply.error and not reply.pieces:
        return Usage()
    written = estimate_tokens(reply.text + reply.arguments + reply.hidden)
    return Usage(reported.input_tokens or read, max(reported.output_tokens, written), True)


def _of_hook(job: HookJob) -> Usage:
    if not isinstance(said := job.value, Said):
        return Usage()
    return said.usage or Usage(estimate_tokens(job.argument), estimate_tokens(said.text), True)
