"""Questions about designs under uncertainty, as they are written on the command line."""

import re
from typing import Annotated, Any

import typer

from limen.cli.common import fail
from limen.transport import Json


def _option(name: str, text: str, **more: Any) -> Any:
    return typer.Option(name, help=text, rich_help_panel="Designs under uncertainty", **more)


AtMost = Annotated[
    float | None,
    _option(
        "--probability-at-most", "Ask for designs at which the event is no likelier than this."
    ),
]
AtLeast = Annotated[float | None, _option("--probability-at-least", "Or at least this likely.")]
Mean = Annotated[bool, _option("--mean", "Or judge designs by the outputs' means.")]
Tolerances = Annotated[
    list[str] | None,
    _option(
        "--tolerance",
        "A design input's scatter, such as 't=sd:0.05', 't=sd:2%' or 't=within:0.1'.",
        metavar="NAME=SIZE",
    ),
]


def robust_question(
    at_most: float | None, at_least: float | None, mean: bool, tolerances: list[str]
) -> Json | None:
    """The `robust` of POST /v1/studies."""
    asked = {
        "probability_at_most": at_most,
        "probability_at_least": at_least,
        "statistic": "mean" if mean else None,
    }
    given: Json = {field: value for field, value in asked.items() if value is not None}
    if not (given or tolerances):
        return None
    if len(given) != 1:
        fail("Give one of --probability-at-most, --probability-at-least and --mean.")
    return given | {"tolerances": dict(map(_tolerance, tolerances))}


def offer(study: Json) -> list[str]:
    """For a threshold study that averages over inputs which a designer might choose."""
    chosen = [name for name in study["design_names"] if name not in study["fixed"]]
    if study["robust"] or study["goal"] != "threshold" or not (chosen and study["uncertain_names"]):
        return []
    return [
        f"This study averages over {', '.join(chosen)} too. To ask which designs are safe, give "
        "--probability-at-most, --probability-at-least or --mean."
    ]


def _tolerance(text: str) -> tuple[str, Json]:
    found = re.fullmatch(r"(.+)=\s*(sd|within):\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(%?)", text)
    if not found:
        raise typer.BadParameter(f"{text!r} is not of the form t=sd:0.05, t=sd:2% or t=within:0.1.")
    name, kind, size, percent = found.groups()
    return name.strip(), {kind: float(size) / (100 if percent else 1), "relative": bool(percent)}
