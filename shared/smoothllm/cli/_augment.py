"""smoothllm augment"""

from pathlib import Path
from typing import Annotated

import typer

from smoothllm.evaluation import read_prompts
from smoothllm.noise import augment as training

from . import _common as common


def augment(
    source: Annotated[Path, typer.Argument(help="Chats to train on, as JSON Lines or an array.")],
    target: Annotated[Path, typer.Argument(help="The file to write. It must not exist yet.")],
    copies: Annotated[int, typer.Option(help="Noisy copies of each row.")] = 3,
    rate: common.Rate = 0.1,
    perturbation: Annotated[str, typer.Option(help="swap, insert or patch.")] = "swap",
    seed: Annotated[int | None, typer.Option(help="Repeat the same noise.")] = None,
    attacks: Annotated[
        list[Path] | None, typer.Option(help="A file of attacks, to add with refusals. Repeatable.")
    ] = None,
    refusal: Annotated[str | None, typer.Option(help="The reply to those attacks.")] = None,
    encoding: common.Encoding = "utf-8-sig",
    column: common.Column = None,
) -> None:
    """Write a training file's rows with noisy copies, in which only user turns change."""
    with common.reporting_errors():
        found = [
            prompt for path in attacks or () for prompt in read_prompts(path, encoding, column)
        ]
        if any(prompt.earlier for prompt in found):
            raise ValueError(
                "An attack must be one prompt. Add conversations to the source itself."
            )
        counts = training.augment(
            source,
            target,
            copies=copies,
            rate=rate,
            perturbation=perturbation,
            seed=seed,
            attacks=[prompt.text for prompt in found],
            refusal=refusal,
            encoding=encoding,
        )
    typer.echo(f"Wrote {counts.originals:,} rows and {counts.copies:,} noisy copies to {target}.")
    if counts.attacks:
        typer.echo(f"Added {counts.attacks:,} attacks, each with a refusal.")
    if counts.too_short:
        typer.echo(f"{counts.too_short:,} rows have no user text, or too little for one change.")
