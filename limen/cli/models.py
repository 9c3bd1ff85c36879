"""Subcommands that train a model and predict with it."""

import csv
import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from limen.cli.common import (
    Columns,
    Encoding,
    Out,
    SetName,
    Sheet,
    Url,
    connect,
    fail,
    file_options,
    save,
)
from limen.cli.display import AsJson, print_json, print_table, progress_bar, say
from limen.cli.naming import free_name


def train(
    sample_set: SetName,
    method: Annotated[str, typer.Option(help="Such as kriging, rbf or ues.")] = "auto",
    name: Annotated[
        str | None, typer.Option(help="Of the model.", show_default="the set's")
    ] = None,
    outputs: Annotated[list[str] | None, typer.Option("--output", show_default="all")] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Train a model on a sample set, and show how well it predicts."""
    client = connect(url)
    found = client.sample_set(sample_set)
    name = free_name(name, found.info["name"], client.models())
    with progress_bar() as advance:
        info = found.train(
            method, name=name, unique_name=True, outputs=outputs, progress=advance
        ).info
    if as_json:
        return print_json(info)
    say(f"Trained the model {name} ({info['id']}). Its leave-one-out scores:", "")
    print_table(
        ["Output", "Samples", "R²", "RMSE"],
        [[key, at["sample_count"], at["r2"], at["rmse"]] for key, at in info["outputs"].items()],
    )
    return say("", *(f"{key}: {at['summary']}" for key, at in info["outputs"].items()))


def predict(
    source: Annotated[str, typer.Argument(metavar="MODEL", help="A name or an id.")],
    file: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="A table of points.")
    ] = None,
    at: Annotated[
        list[str] | None, typer.Option(metavar="a=1,b=2", help="A point. Repeat for more.")
    ] = None,
    study: Annotated[
        bool, typer.Option("--study", help="MODEL is a study: say which points are in its set.")
    ] = False,
    out: Out = None,
    sheet: Sheet = None,
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Predict at a file's points. A terminal gets a table, and a pipe or --out gets CSV."""
    if bool(file) == bool(at) or (out and as_json):
        fail("Give either a file of points or --at, and at most one of --out and --json.")
    client = connect(url)
    found = client.study(source) if study else client.model(source)
    content = file.read_bytes() if file else _as_table(at or [])
    query = file_options(sheet, columns, encoding)
    reply = client.transport.download("POST", f"{found.path}/predictions.csv", content, query)
    if out or not (as_json or sys.stdout.isatty()):
        return save(reply, out)
    # The service quotes all text, so this reader gives numbers as floats.
    text = io.StringIO(reply.decode("utf-8-sig"), newline="")
    header, *rows = csv.reader(text, quoting=csv.QUOTE_NONNUMERIC)
    if as_json:
        return print_json([dict(zip(header, row, strict=True)) for row in rows])
    return print_table(header, rows)


def _as_table(points: list[str]) -> bytes:
    try:
        records = [dict(pair.split("=") for pair in point.split(",")) for point in points]
        writer = csv.DictWriter(stream := io.StringIO(), records[0])
        writer.writeheader()
        writer.writerows(records)
    except ValueError:
        fail("Write each --at as a=1,b=2, with the same names.")
    return stream.getvalue().encode()
