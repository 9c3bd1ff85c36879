"""Conditions on outputs as they are written on the command line."""

import re

import typer

from limen.transport import Json


def parse_condition(text: str) -> Json:
    """The fields of a condition in POST /v1/studies."""
    try:
        match [part.strip() for part in re.split("([<>])=?", text)]:
            case [output, sign, limit] if output:
                side = "below" if sign == "<" else "above"
                return {"output": output, "side": side, "threshold": float(limit)}
            case [low, "<", output, "<", high]:
                return {"output": output, "side": "between", "threshold": [float(low), float(high)]}
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not of the form stress<=250, gap>0 or 1<=mass<=2.")
