"""What the subcommands share."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from limen.cli.display import say
from limen.cli.durations import seconds
from limen.client import Client
from limen.text import printable

Url = Annotated[
    str | None,
    typer.Option(envvar="LIMEN_URL", help="The service.", show_default="the local `limen serve`"),
]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name or id.")]
SetName = Annotated[str, typer.Argument(metavar="SET", help="The sample set's name or id.")]
Out = Annotated[Path | None, typer.Option(dir_okay=False, help="The file to write.")]
Sheet = Annotated[str | None, typer.Option(help="Of a workbook in which several hold a table.")]
Columns = Annotated[str | None, typer.Option(metavar="a,b,f", help="In place of any header.")]
Encoding = Annotated[
    str | None, typer.Option(help="Of text that is not Unicode or Windows-1252, such as cp1251.")
]
Worker = Annotated[str | None, typer.Option(help="A label, kept with each attempt.")]
Directory = Annotated[Path, typer.Option(help="For runs' files and undelivered results.")]

EXIT_ERROR, EXIT_UNREACHABLE, EXIT_PAUSED, EXIT_LATER, EXIT_DONE = 1, 3, 4, 5, 6


def duration(help: str) -> Any:
    return typer.Option(parser=seconds, metavar="DURATION", help=help, show_default=False)


def connect(url: str | None, patience: float = 15) -> Client:
    """A person at a terminal should soon hear that the service is away."""
    return Client(url, patience=patience)


def file_options(sheet: str | None, columns: str | None, encoding: str | None) -> dict[str, Any]:
    names = columns and [name.strip() for name in columns.split(",")]
    options = {"sheet": sheet, "columns": names, "encoding": encoding}
    return {key: value for key, value in options.items() if value}


def save(content: bytes, out: Path | None) -> None:
    """A file or a pipe gets the exact bytes, and a terminal gets text."""
    if out:
        out.write_bytes(content)
    elif sys.stdout.isatty():
        say(*(line.decode("utf-8-sig", "replace") for line in content.splitlines()))
    else:
        sys.stdout.buffer.write(content)


def fail(message: str, code: int = EXIT_ERROR, notes: Sequence[str] = ()) -> NoReturn:
    print(*map(printable, [f"limen: {message}", *notes]), sep="\n", file=sys.stderr)
    sys.exit(code)
