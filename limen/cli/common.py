"""What the subcommands share."""

import sys
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from limen.cli.durations import seconds

Url = Annotated[
    str | None,
    typer.Option(envvar="LIMEN_URL", help="The service.", show_default="the local `limen serve`"),
]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's id.")]
Worker = Annotated[str | None, typer.Option(help="A label, kept with each attempt.")]
Directory = Annotated[Path, typer.Option(help="For runs' files and undelivered results.")]

EXIT_ERROR, EXIT_UNREACHABLE, EXIT_PAUSED, EXIT_LATER, EXIT_DONE = 1, 3, 4, 5, 6


def duration(help: str) -> Any:
    return typer.Option(parser=seconds, metavar="DURATION", help=help, show_default=False)


def fail(message: str, code: int = EXIT_ERROR) -> NoReturn:
    print(f"limen: {message}", file=sys.stderr)
    sys.exit(code)
