"""Reads a run's outputs from what a program printed or wrote."""

import json
import re
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

_PAIR = re.compile(r"(?<![^\s=,;])([^\s=,;]+)\s*=\s*([^\s;]+?),?(?=\s|;|$|,[^\s=,;]+\s*=)")
_NAME = re.compile(r'(?<![^\s=,;])([^\s=,;]+)\s*=|"([^"\n]+)"\s*:')

Result = dict[str, float | None]


def parse_result(text: str, outputs: list[str]) -> Result:
    """The outputs that the text gives, which are at least one. Other names are ignored."""
    values = _split(text)
    if isinstance(values, list) and len(values) == len(outputs):
        values = dict(zip(outputs, values, strict=True))
    if not isinstance(values, dict) or not values.keys() & outputs:
        raise ValueError(f"expected values for {', '.join(outputs)}, but got {text[:200]!r}")
    return {name: _number(name, values[name]) for name in outputs if name in values}


def find_result(printed: str, outputs: list[str]) -> Result:
    """From the last line if that is the outputs in order, or else each by its last mention."""
    lines = printed.strip().splitlines() or [""]
    if isinstance(_split(lines[-1]), list):
        with suppress(ValueError):
            return parse_result(lines[-1], outputs)
    records = [_named(line) if any(name in line for name in outputs) else {} for line in lines]
    places = {name: at for at, record in enumerate(records) for name in outputs if name in record}
    if not places:
        return parse_result(lines[-1], outputs)
    for name, at in places.items():
        if at < len(lines) - 1 and _is_progress(records[: at + 1], name, outputs):
            raise ValueError(
                f"{name} was last given by a line of progress, {lines[at][:200]!r}, and the output "
                f"ends with {lines[-1][:200]!r}. Print the final {name}=VALUE on a line of its own"
            )
    return {name: _number(name, records[at][name]) for name, at in places.items()}


def describe_gaps(text: str, missing: list[str]) -> str:
    """Names what was given in place of the missing outputs, since they may be misspelt."""
    given = {name.lower(): name for pair in _NAME.findall(text) for name in pair if name}
    alike = [given[n] for name in missing for n in get_close_matches(name.lower(), given, 1)]
    hint = f" It gave {', '.join(alike)}." if alike else ""
    return f"The command did not give {', '.join(missing)}.{hint}"


def _named(line: str) -> dict[str, Any]:
    return values if isinstance(values := _split(line), dict) else {}


def _is_progress(records: list[dict[str, Any]], name: str, outputs: list[str]) -> bool:
    """Whether the last record is one of a series, such as `iter=7 f=351.9`, yet to converge.

    What follows it may say "converged" or "interrupted", in any words, so it is no result.
    """
    *earlier, last = (record for record in records if name in record)
    counted = bool(earlier and last.keys() - outputs)
    return counted and earlier[-1].keys() == last.keys() and earlier[-1] != last


def parse_unchecked(text: str) -> Result | list[float | None]:
    """For when the outputs' names are not known, because the service may be away."""
    values = _split(text)
    if isinstance(values, dict):
        return {name: _number(name, value) for name, value in values.items()}
    return [_number(f"output {place}", value) for place, value in enumerate(values, 1)]


def _split(text: str) -> dict[str, Any] | list[Any]:
    """From JSON, from `name=value` pairs, or from values in the outputs' order."""
    with suppress(ValueError):
        found = json.loads(text)
        return found if isinstance(found, list | dict) else [found]
    return dict(_PAIR.findall(text)) or re.split(r"\s*[,;]\s*|\s+", text.strip())


def _number(name: str, value: Any) -> float | None:
    with suppress(ValueError, OverflowError):
        if value is None:
            return None
        if type(value) in (int, float):
            return float(value)
        if isinstance(value, str) and "_" not in value:
            return float(value.lower().replace("d", "e"))  # Fortran writes 1.0D-03
    raise ValueError(f"the value of {name}, {str(value)[:200]!r}, is not a number")
