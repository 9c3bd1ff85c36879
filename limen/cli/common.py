"""What the subcommands share."""

import sys
from typing import Annotated, NoReturn

import typer

Url = Annotated[
    str | None,
    typer.Option(envvar="LIMEN_URL", help="The service.", show_default="the local `limen serve`"),
]

EXIT_ERROR, EXIT_UNREACHABLE, EXIT_PAUSED = 1, 3, 4


def fail(message: str, code: int = EXIT_ERROR) -> NoReturn:
    print(f"limen: {message}", file=sys.stderr)
    sys.exit(code)
