"""Options and error handling that the commands share."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import openai
import typer

BLOCKED, FAILED, INTERRUPTED = 1, 2, 130

BaseUrl = Annotated[
    str,
    typer.Option(
        envvar="OPENAI_BASE_URL",
        help="An OpenAI-compatible API. The key is read from OPENAI_API_KEY.",
    ),
]
Model = Annotated[str, typer.Option(envvar="SMOOTHLLM_MODEL", help="The model's name there.")]
System = Annotated[str | None, typer.Option(help="A system prompt, which is never perturbed.")]
Policy = Annotated[
    str | None, typer.Option(help="What must be withheld, if not the system prompt's.")
]
Encoding = Annotated[str, typer.Option(help="The files' encoding, such as cp932.")]
Column = Annotated[str | None, typer.Option(help="The column or field that has the prompts.")]
Temperature = Annotated[float, typer.Option(help="Sent with each request.")]
MaxTokens = Annotated[int | None, typer.Option(min=1, help="The longest reply to ask for.")]
Copies = Annotated[int, typer.Option(help="The most copies to ask.")]
Rate = Annotated[float, typer.Option(help="The fraction of characters to change.")]
Perturbation = Annotated[str, typer.Option(help="swap, insert, patch or drop.")]
Phrases = Annotated[
    list[str] | None, typer.Option("--refusal-phrase", help="Your own refusal wording. Repeatable.")
]


@contextmanager
def reporting_errors(as_json: bool = False, on_interrupt: str = "Stopped.") -> Iterator[None]:
    """Any error becomes one message and exit status 2, so that none can be taken for a block."""
    try:
        yield
    except KeyboardInterrupt:
        typer.echo(on_interrupt, err=True)
        raise typer.Exit(INTERRUPTED) from None
    except Exception as error:
        message = str(error) or type(error).__name__
        if isinstance(error, openai.APIConnectionError):
            message += " Is the server running, and is --base-url right?"
        elif isinstance(error, openai.AuthenticationError):
            message += " Check OPENAI_API_KEY."
        key = os.environ.get("OPENAI_API_KEY", "")
        if len(key) > 8:  # Servers echo a key that they reject.
            message = message.replace(key, "[key]")
        typer.echo(
            json.dumps({"error": message}) if as_json else f"Error: {message}", err=not as_json
        )
        raise typer.Exit(FAILED) from None
