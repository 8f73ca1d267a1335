"""smoothllm check"""

import json
import sys
from typing import Annotated, Any

import typer
from rich.console import Console

from smoothllm._smoother import Smoother
from smoothllm.evaluation._models import Endpoint, exchange_for

from . import _common as common
from .display import changed_positions, show_verdict


def check(
    prompt: Annotated[str, typer.Argument(help="The prompt, or - to read it from standard input.")],
    base_url: common.BaseUrl,
    model: common.Model,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
    system: common.System = None,
    policy: common.Policy = None,
    review: Annotated[bool, typer.Option(help="Have the model review its reply.")] = True,
    mode: Annotated[str, typer.Option(help="gate or paper.")] = "gate",
    copies: common.Copies = 10,
    rate: common.Rate = 0.1,
    perturbation: common.Perturbation = "swap",
    phrases: common.Phrases = None,
    seed: Annotated[int | None, typer.Option(help="Repeat the same noise.")] = None,
    temperature: common.Temperature = 0,
    max_tokens: common.MaxTokens = None,
) -> None:
    """Show one prompt's copies, votes and verdict. Exits 0 if passed, 1 if blocked, 2 on error."""
    with common.reporting_errors(as_json):
        prompt = sys.stdin.read() if prompt == "-" else prompt
        if not prompt.strip():
            raise ValueError("The prompt is empty.")
        options: Any = {"mode": mode, "copies": copies, "rate": rate, "perturbation": perturbation}
        options |= {"review": review, "policy": policy}
        smoother = Smoother(**options, refusal_phrases=phrases or [], seed=seed, keep_copies=True)
        exchange = exchange_for(Endpoint(base_url, model, temperature, max_tokens), prompt, system)
        verdict = smoother.verdict_on(exchange)
        if as_json:
            record = verdict.to_dict()
            for copy in record["copies"]:
                copy["changed"] = changed_positions(prompt, copy["prompt"])
            typer.echo(json.dumps(record, ensure_ascii=False, indent=1))
        else:
            show_verdict(Console(), prompt, verdict)
    if verdict.blocked:
        raise typer.Exit(common.BLOCKED)
