"""Inputs as they are written on the command line."""

import re
from pathlib import Path
from typing import Any

import typer

from limen.cli.records import read_records
from limen.transport import Json

FORMS = (
    "a=0:1, a=1e-6:1:log, n=1:9:integer, alloy=tin,zinc, wind=@records.csv "
    "or 'load=normal(mean=5,sd=1)'"
)
_QUALIFIERS = {"log": {"scale": "log"}, "integer": {"type": "integer"}}


def parse_input(text: str) -> Json:
    """The fields of an input in POST /v1/sample-sets."""
    name, _, description = (part.strip() for part in text.partition("="))
    try:
        return {"name": name, **(_fields(description) if description else {})}
    except (KeyError, ValueError):
        raise typer.BadParameter(f"{text!r} is not of the form {FORMS}.") from None


def _fields(description: str) -> Json:
    if description.startswith("@") and ("," not in description or Path(description[1:]).exists()):
        return {"records": read_records(Path(description[1:]))}
    if law := re.fullmatch(r"(\w+)\((.*)\)", description):
        pairs = (pair.split("=") for pair in law[2].split(","))
        return {"distribution": {"kind": law[1], **{k.strip(): float(v) for k, v in pairs}}}
    if ":" not in description and "," in description:
        return {"categories": [category.strip() for category in description.split(",")]}
    lower, upper, *qualifiers = description.split(":")
    fields: dict[str, Any] = {k: float(v) for k, v in (("lower", lower), ("upper", upper)) if v}
    for qualifier in qualifiers:
        fields |= _QUALIFIERS[qualifier]
    return fields
