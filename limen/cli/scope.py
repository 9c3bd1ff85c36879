"""The options that say where a study may look."""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

from limen.cli.common import fail
from limen.cli.inputs import parse_input
from limen.transport import Json

Bounds = Annotated[
    list[str] | None,
    typer.Option("--bounds", metavar="NAME=RANGE", help="Such as a=0:2, or a=:2 for one end."),
]
Allowed = Annotated[
    list[str] | None,
    typer.Option("--allowed", metavar="RULE", help="A constraint, such as 'h / t <= 15'."),
]
Fixed = Annotated[
    list[str] | None, typer.Option("--fix", metavar="NAME=VALUE", help="An input to hold fixed.")
]
Candidates = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A CSV file of the only points to run."),
]
Formulas = Annotated[
    list[str] | None,
    typer.Option("--formula", metavar="NAME=FORMULA", help="A known output: 'mass=7.8*h*t'."),
]


def scope_fields(
    inputs: list[Json],
    bounds: list[str] | None,
    allowed: list[str] | None,
    fixed: list[str] | None,
    candidates: Path | None,
) -> Json:
    """The API's fields for the options that are given. An empty option gives an empty field."""
    categorical = {item["name"] for item in inputs if item["categories"]}

    def value(name: str, text: str) -> Any:
        """What is not a number stays text, for the service to name."""
        try:
            return text.strip() if name in categorical else float(text)
        except ValueError:
            return text

    fields: Json = {}
    if bounds:
        fields["inputs"] = list(map(parse_input, bounds))
    if allowed:
        fields["allowed"] = list(filter(None, allowed))
    if fixed:
        fields["fixed"] = {name: value(name, text) for name, text in _pairs(fixed, "--fix")}
    if candidates:
        names = {item["name"] for item in inputs}
        with candidates.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            rows = list(csv.DictReader(file, restval="", skipinitialspace=True))
        fields["candidates"] = [{n: value(n, row[n]) for n in row if n in names} for row in rows]
    return fields


def formula_outputs(formulas: list[str] | None) -> list[Json]:
    return [{"name": name, "formula": text} for name, text in _pairs(formulas or [], "--formula")]


def _pairs(options: list[str], flag: str) -> list[tuple[str, str]]:
    parts = [option.partition("=") for option in options if option]
    if lacking := next((name for name, equals, _ in parts if not equals), None):
        fail(f"{flag} takes a name, an equals sign and a value, but got {lacking!r}.")
    return [(name.strip(), text) for name, _, text in parts]
