"""Subcommands that make and fill sample sets."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from limen.cli import scope
from limen.cli.common import Columns, Encoding, Sheet, Url, connect, fail, file_options
from limen.cli.display import AsJson, print_json, print_table, say
from limen.cli.inputs import FORMS, parse_input
from limen.cli.naming import free_name
from limen.cli.outputs import Results, with_results
from limen.errors import RefusedError
from limen.text import encodable
from limen.transport import Json
from limen.wording import input_values, output_values


def _names(flag: str, help: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{help} Repeat for more.", show_default=False)


def upload(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A text table, .xlsx or JSON.")
    ],
    outputs: Annotated[list[str] | None, _names("--output", "A column of results.")] = None,
    to: Annotated[str | None, typer.Option(metavar="SET", help="Add to this set.")] = None,
    name: Annotated[str | None, typer.Option(help="Of the set.", show_default="the file's")] = None,
    inputs: Annotated[list[str] | None, _names("--input", "Take only these as inputs.")] = None,
    ignore: Annotated[list[str] | None, _names("--ignore", "A column to leave out.")] = None,
    bounds: Annotated[
        list[str] | None, typer.Option(metavar="NAME=RANGE", help=f"Not the data's: {FORMS}.")
    ] = None,
    repeats: Annotated[
        Literal["refuse", "skip", "add"], typer.Option(help="For rows that the set already has.")
    ] = "refuse",
    sheet: Sheet = None,
    columns: Columns = None,
    encoding: Encoding = None,
    unfinished: Annotated[
        Literal["skip", "keep"] | None,
        typer.Option(help="For rows that a status column does not show as finished."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how a new set would be read. Store nothing.")
    ] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Make a sample set from a results file, or add a file's rows to one.

    For example: limen upload runs.csv --output stress
    """
    if any((outputs, name, inputs, ignore, bounds, dry_run)) if to else not (outputs or dry_run):
        fail("Give --output NAME to make a new set, or just --to SET to add to one.")
    client, options = connect(url), file_options(sheet, columns, encoding)
    options |= {"unfinished": unfinished} if unfinished else {}
    try:
        if to:
            reply = added = client.sample_set(to).upload_file(file, repeats=repeats, **options)
        else:
            chosen = list(map(parse_input, inputs or []))
            options |= {
                "name": encodable(name or file.stem),
                "outputs": outputs or [],
                "inputs": [fields["name"] for fields in chosen],
                "declare": chosen + list(map(parse_input, bounds or [])),
                "ignore": ignore or [],
            }
            if dry_run:
                return _show_preview(client.preview_file(file, **options), as_json)
            advice = " with --name, or add the rows to it with --to"
            free_name(options["name"], "", client.sample_sets(), advice)
            if sys.stdin.isatty() and sys.stdout.isatty() and not (inputs or as_json):
                _confirm_doubts(client.preview_file(file, **options))
            reply = client.create_sample_set_from_file(file, unique_name=True, **options).info
            added = reply["upload"]
    except RefusedError as error:
        raise RefusedError(error.status, _with_flags(str(error))) from None
    if as_json:
        return print_json(reply)
    if not to:
        _describe_set(reply)
    return _describe_upload(added)


def declare(
    name: Annotated[str, typer.Argument(help="Of the new set.")],
    inputs: Annotated[list[str], typer.Option("--input", metavar="NAME=RANGE", help=f"{FORMS}.")],
    outputs: Annotated[list[str], _names("--output", "What the simulator returns.")],
    formula: scope.Formulas = None,
    results: Results = None,
    allowed: scope.Allowed = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Make an empty sample set, for a study to fill."""
    declared = {fields["name"]: fields for fields in map(parse_input, inputs)}
    if len(declared) < len(inputs):
        fail("Two inputs have the same name.")
    client = connect(url)
    name, known = free_name(name, "", client.sample_sets()), scope.formula_outputs(formula)
    described = with_results([*({"name": output} for output in outputs), *known], results)
    if len(described) > len(outputs) + len(known):
        fail(f"--results names {described[-1]['name']!r}, which is no --output.")
    made = client.create_sample_set(name, declared, described, allowed=allowed or [])
    (print_json if as_json else _describe_set)(made.info)


def _describe_set(info: Json) -> None:
    say(f"Made the sample set {info['name']} ({info['id']}).", "")
    describe_columns(info)


def describe_columns(info: Json) -> None:
    rows = [[item["name"], "input", input_values(item)] for item in info["inputs"]]
    rows += [[item["name"], "output", output_values(item)] for item in info["outputs"]]
    print_table(["Column", "Role", "Values"], rows)
    say(*(f"Allowed only where {rule}." for rule in info["allowed"]), "")


def _describe_upload(added: Json) -> None:
    say(f"Added {added['added']:,} rows. The set has {added['sample_count']:,}.")
    if added["repeated_rows"]:
        say(f"Rows of the file that it already had: {added['repeated_rows']:,}.")
    for output, count in added["missing_results"].items():
        if count:
            say(f"Rows with no result for {output}: {count:,}.")
    if added["ignored_columns"]:
        say(f"Ignored columns: {', '.join(added['ignored_columns'])}.")
    for note in added["notes"]:
        say(_with_flags(note))


def _confirm_doubts(preview: Json) -> None:
    if not preview["problem"] and any(column["doubt"] for column in preview["columns"]):
        _show_preview(preview, as_json=False)
        if not typer.confirm("Make the set with these inputs?"):
            fail("Nothing was stored. Name each result with --output, or --ignore it.")


def _show_preview(preview: Json, as_json: bool) -> None:
    if as_json:
        print_json(preview)
    elif preview["columns"]:
        rows = [
            [item["name"], item["role"], item["fault"] or item["reason"] or item["doubt"] or ""]
            for item in preview["columns"]
        ]
        print_table(["Column", "Role", "Remark"], rows)
        say("", f"Runs: {preview['row_count']:,}.", *map(_with_flags, preview["notes"]))
    if preview["problem"]:
        fail(_with_flags(preview["problem"]))


def _with_flags(message: str) -> str:
    """The service names its parameters, which are options here."""
    names = "input|output|ignore|sheet|columns|encoding|unfinished|repeats"
    return re.sub(rf"`({names})s?`", r"--\1", message)
