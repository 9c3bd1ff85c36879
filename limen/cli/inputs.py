"""Inputs as they are written on the command line."""

import re
from pathlib import Path
from typing import Any

import typer

from limen.transport import Json

FORMS = (
    "a=0:1, a=1e-6:1:log, n=1:9:integer, t=1:5:step=0.5, size=2,3,5:values, alloy=tin,zinc, "
    "mesh=coarse@1,fine@20:fidelity, wind=@records.csv or 'load=normal(mean=5,sd=1)'"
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
        return {"records": description[1:]}
    if law := re.fullmatch(r"(\w+)\((.*)\)", description):
        pairs = (pair.split("=") for pair in law[2].split(","))
        return {"distribution": {"kind": law[1], **{k.strip(): _parameter(v) for k, v in pairs}}}
    if description.endswith(":values"):
        return {"values": list(map(float, description.removesuffix(":values").split(",")))}
    if description.endswith(":fidelity"):
        levels = [
            level.rsplit("@", 1) for level in description.removesuffix(":fidelity").split(",")
        ]
        names, costs = [name.strip() for name, _ in levels], [float(cost) for _, cost in levels]
        return {"type": "fidelity", "categories": names, "costs": costs}
    if ":" not in description and "," in description:
        return {"categories": [category.strip() for category in description.split(",")]}
    lower, upper, *qualifiers = description.split(":")
    fields: dict[str, Any] = {k: float(v) for k, v in (("lower", lower), ("upper", upper)) if v}
    for qualifier in qualifiers:
        word, _, size = qualifier.partition("=")
        fields |= {"step": float(size)} if word == "step" else _QUALIFIERS[qualifier]
    return fields


def _parameter(text: str) -> float | list[float]:
    """@FILE stands for the numbers in it, one a line, after any heading."""
    if not (text := text.strip()).startswith("@"):
        return float(text)
    lines = Path(text[1:]).read_text("utf-8-sig", "replace").strip().splitlines()
    headed = lines and lines[0][:1].isalpha()
    return [float(line) for line in lines[bool(headed) :] if line.strip()]
