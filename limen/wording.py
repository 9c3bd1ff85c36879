"""Phrases that the command line and the service's pages share."""

import re
import shlex
from collections.abc import Container
from itertools import chain, count
from typing import Any

from limen.transport import Json


def brief(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else str(value)


def input_values(item: Json) -> str:
    """The values that an input may take."""
    if item["categories"]:
        return ", ".join(item["categories"])
    if law := item["distribution"]:
        parameters = ", ".join(f"{key}={brief(law[key])}" for key in law if key != "kind")
        return f"{law['kind']}({parameters})"
    whole = ", whole numbers" if item["type"] == "integer" else ""
    scale = ", on a log scale" if item["scale"] == "log" else ""
    return f"{brief(item['lower'])} to {brief(item['upper'])}{whole}{scale}"


def run_command(study_id: str, inputs: list[str]) -> str:
    """The command that attaches a simulator, safe to paste whatever the inputs are called."""
    words = [f"{{{n}}}" if re.fullmatch(r"\w+", n) else shlex.quote(f"{{{n}}}") for n in inputs]
    return f"limen run {study_id} -- ./solver {' '.join(words)}"


def first_free(stem: str, taken: Container[str | None]) -> str:
    """`stem`, or else stem-2, and so on."""
    names = chain([stem], (f"{stem[:190]}-{number}" for number in count(2)))
    return next(name for name in names if name not in taken)
