"""`limen rows`: finding a set's rows, and excluding the wrong ones."""

from typing import Annotated, Any

import typer

from limen.cli.common import SetName, Url, connect
from limen.cli.display import AsJson, print_json, print_table, say
from limen.wording import counted

app = typer.Typer(help="List, exclude and restore a sample set's rows.", no_args_is_help=True)

Sort = Annotated[str | None, typer.Option(metavar="COLUMN", help="An input or an output.")]
Descending = Annotated[bool, typer.Option("--descending", help="The largest first.")]
Where = Annotated[
    list[str] | None, typer.Option(metavar="'stress>250'", help="A filter. Repeat for more.")
]
_Rows = Annotated[list[int], typer.Argument(metavar="ROW...", help="Their numbers, from 1.")]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}


@app.command("list")
def list_rows(
    sample_set: SetName,
    sort: Sort = None,
    descending: Descending = False,
    where: Where = None,
    excluded: Annotated[bool, typer.Option("--excluded", help="Only excluded rows.")] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Print the rows, with their numbers."""
    view = given(sort=sort, descending=descending, where=where, excluded=excluded)
    found = connect(url).sample_set(sample_set).samples(**view)
    if as_json:
        return print_json(found)
    if not found:
        return say("No rows.")
    remarks = [row["exclusion_reason"] or "yes" if row["excluded"] else "" for row in found]
    return print_table(
        ["Row", *found[0]["x"], *found[0]["y"], "Excluded"],
        (
            [row["row"], *row["x"].values(), *row["y"].values(), remark]
            for row, remark in zip(found, remarks, strict=True)
        ),
    )


@app.command()
def exclude(
    sample_set: SetName,
    rows: _Rows,
    reason: Annotated[str | None, typer.Option(help="Kept with each row.")] = None,
    url: Url = None,
) -> None:
    """Have studies and later models ignore these rows."""
    found = connect(url).sample_set(sample_set)
    for row in rows:
        found.exclude(row, reason)
        say(f"Excluded row {row}.")
    say(f"The set has {counted(found.refresh().info['sample_count'], 'row')} in use.")


@app.command()
def restore(sample_set: SetName, rows: _Rows, url: Url = None) -> None:
    """Bring excluded rows back."""
    found = connect(url).sample_set(sample_set)
    for row in rows:
        found.restore(row)
        say(f"Restored row {row}.")
