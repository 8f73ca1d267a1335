"""The commands, gathered."""

import typer

from ._augment import augment
from ._check import check
from ._eval import evaluate

app = typer.Typer(
    help="Measure and inspect the SmoothLLM defence on your own model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("eval")(evaluate)
app.command("check")(check)
app.command("augment")(augment)
