"""The `smoothllm` command."""

import sys

from smoothllm._validate import missing_extra


def main() -> None:
    try:
        from ._app import app
    except ImportError as error:
        cause = error.__cause__ if isinstance(error.__cause__, ImportError) else error
        print(missing_extra("The smoothllm command", "cli", cause), file=sys.stderr)
        sys.exit(2)
    app()
