"""Counting a call's requests and tokens, with estimates where a request reported none."""

from collections.abc import Sequence
from typing import Any

from smoothllm._verdict import Usage
from smoothllm.adapter import Exchange
from smoothllm.judge.text import estimate_tokens
from smoothllm.runtime.hooks import Said
from smoothllm.runtime.jobs import HookJob, Job, RequestJob

# A swapped character splits an English token in about three: 1.7 times the tokens at rate=0.1.
_TOKENS_PER_CHANGE = 1.75


def of_model(jobs: Sequence[Job], exchange: Exchange[Any], changes: int) -> tuple[int, Usage]:
    """The requests to the guarded model and their usage. Each copy holds `changes` of noise."""
    made = [job for job in jobs if isinstance(job, RequestJob) and job.began and not job.to_helper]
    clean = (job.reply.usage for job in made if job.request.clean)
    prompt = next((usage.input_tokens for usage in clean if usage and usage.input_tokens), None)
    prompt = prompt or _size_of(exchange)

    def read_by(job: RequestJob[Any]) -> int:
        if job.exchange is not exchange:
            return _size_of(job.exchange)
        return prompt + (0 if job.request.clean else round(changes * _TOKENS_PER_CHANGE))

    return len(made), sum((_of_request(job, read_by(job)) for job in made), Usage())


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


def of_helpers(jobs: Sequence[Job]) -> tuple[int, Usage]:
    """The requests to reviewer, judge, rewriter and filter models, and their usage."""
    made = [job for job in jobs if isinstance(job, HookJob) and job.hook.is_request and job.began]
    asked = [job for job in jobs if isinstance(job, RequestJob) and job.began and job.to_helper]
    total = sum((_of_request(job, _size_of(job.exchange)) for job in asked), Usage())
    for job in made:
        if isinstance(said := job.value, Said):
            total += said.usage or Usage(
                estimate_tokens(job.argument), estimate_tokens(said.text), True
            )
    return len(made) + len(asked), total
