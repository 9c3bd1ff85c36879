"""Reads a run's outputs from what a program printed or wrote."""

import json
import re
from contextlib import suppress
from typing import Any

_PAIR = re.compile(r"([^\s=,;]+)\s*=\s*([^\s;]+?),?(?=\s|;|$|,[^\s=,;]+\s*=)")


def parse_result(text: str, outputs: list[str]) -> dict[str, float | None]:
    """A value or a gap for each output. Other names are ignored."""
    values = _split(text)
    if isinstance(values, list) and len(values) == len(outputs):
        values = dict(zip(outputs, values, strict=True))
    if not isinstance(values, dict) or not values.keys() & outputs:
        raise ValueError(f"expected values for {', '.join(outputs)}, but got {text[:200]!r}")
    return {name: _number(name, values.get(name)) for name in outputs}


def parse_unchecked(text: str) -> dict[str, float | None] | list[float | None]:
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
