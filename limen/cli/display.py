"""Tables and progress bars. Rich is imported late, to keep `limen --help` quick."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from limen.text import printable
from limen.wording import brief

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def say(*lines: str) -> None:
    """Prints each on a line of its own, whatever users' text it holds."""
    print(*map(printable, lines), sep="\n")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [list(row) for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for at, name in enumerate(header):
        numeric = any(isinstance(row[at], int | float) for row in cells)
        # As Text, a name such as "lift [kN]" is not taken for markup.
        title = Text(printable(name))
        table.add_column(title, justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*(Text(printable(brief(value))) for value in row))
    console = Console()
    # Whoever reads a pipe wants each row on one line.
    (console if console.is_terminal else Console(width=10_000)).print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Gives a function to call with the share done and a status. Only a terminal shows it."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda done, status: bar.update(task, completed=done, description=printable(status))
