"""Counting a call's requests and tokens, with estimates where a request reported none."""

from collections.abc import Sequence
from typing import Any

from smoothllm._verdict import Usage
from smoothllm.adapter._exchange import Exchange
from smoothllm.runtime.hooks import Said
from smoothllm.runtime.jobs import Call, Job, Read

# A swapped character splits an English token in about three: 1.7 times the tokens at rate=0.1.
_TOKENS_PER_CHANGE = 1.75


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, and one of any other kind."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain


def of_model(jobs: Sequence[Job], exchange: Exchange[Any], changes: int) -> tuple[int, Usage]:
    """The requests to the guarded model and their usage. Each copy holds `changes` of noise."""
    reads = [job for job in jobs if isinstance(job, Read)]
    clean = (read.reading.usage for read in reads if read.request.clean)
    prompt = next((usage.input_tokens for usage in clean if usage and usage.input_tokens), None)
    if prompt is None:
        prompt = sum(map(estimate_tokens, exchange.untrusted)) + exchange.trusted_chars // 4

    requests, total = 0, Usage()
    for read in reads:
        noise = 0 if read.request.clean else round(changes * _TOKENS_PER_CHANGE)
        for reading in list(read.readings):
            requests += 1
            reported = reading.usage or Usage()
            if reading.usage and reading.complete:
                total += reported
            elif reading.pieces or not reading.error:
                written = estimate_tokens(reading.text + reading.arguments + reading.hidden)
                total += Usage(
                    reported.input_tokens or prompt + noise,
                    max(reported.output_tokens, written),
                    estimated=True,
                )
    return requests, total


def of_hooks(jobs: Sequence[Job]) -> tuple[int, Usage]:
    """The requests to judge, rewriter and filter models, and their usage."""
    requests, total = 0, Usage()
    for job in jobs:
        if isinstance(job, Call) and job.hook.is_request:
            requests += job.attempts
            if isinstance(said := job.value, Said):
                total += said.usage or Usage(
                    estimate_tokens(job.argument), estimate_tokens(said.text), True
                )
    return requests, total
