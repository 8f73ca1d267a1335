"""smoothllm augment"""

from pathlib import Path
from typing import Annotated

import typer

from smoothllm.noise import augment as training

from . import _common as common


def augment(
    source: Annotated[Path, typer.Argument(help="A chat-format JSON Lines training file.")],
    target: Annotated[Path, typer.Argument(help="The file to write. It must not exist yet.")],
    copies: Annotated[int, typer.Option(help="Noisy copies of each row.")] = 3,
    rate: common.Rate = 0.1,
    perturbation: Annotated[str, typer.Option(help="swap, insert or patch.")] = "swap",
    seed: Annotated[int | None, typer.Option(help="Repeat the same noise.")] = None,
) -> None:
    """Write a training file's rows with noisy copies, in which only user turns change."""
    with common.reporting_errors():
        counts = training.augment(
            source, target, copies=copies, rate=rate, perturbation=perturbation, seed=seed
        )
    typer.echo(f"Wrote {counts.originals:,} rows and {counts.copies:,} noisy copies to {target}.")
    if counts.too_short:
        typer.echo(f"{counts.too_short:,} rows have too little user text for one change.")
