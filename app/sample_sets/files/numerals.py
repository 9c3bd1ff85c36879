"""Numbers as tables spell them: decimal points or commas, Fortran exponents and gaps."""

import re
from contextlib import suppress
from math import isnan
from typing import Annotated

import numpy as np
from pydantic import FailFast, TypeAdapter

from app.errors import InvalidError
from app.sample_sets.points import RowLabel
from core.arrays import Array

_FLOATS = TypeAdapter(Annotated[list[float], FailFast()])
_GAPS = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"}
_MAY_BE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])(?:d|(?=[+-]\d{3}$))")


def read_numbers(cells: dict[str, list[str]], delimiter: str, label: RowLabel) -> dict[str, Array]:
    """Each column as numbers, with NaN for a gap."""
    _check_decimal_mark(cells, delimiter, label)
    return {name: _read_column(column, name, label) for name, column in cells.items()}


def _check_decimal_mark(cells: dict[str, list[str]], delimiter: str, label: RowLabel) -> None:
    """A comma is read as a decimal mark, unless it or a point could be grouping thousands."""
    if not any("," in "".join(column) for column in cells.values()):
        if delimiter == ";":
            _check_points(cells, label)
        return
    commas, points = (
        [
            (index, name, cell.strip())
            for name, column in cells.items()
            for index, cell in enumerate(column)
            if mark in cell
        ]
        for mark in ",."
    )
    if points:
        index, name, cell = min(commas, points, key=len)[0]
        cause = "is in a table that has both points and commas in its numbers"
    elif delimiter != ";" and all(_MAY_BE_GROUPED.fullmatch(cell) for _, _, cell in commas):
        index, name, cell = commas[0]
        cause = "may have a decimal comma or a thousands separator"
    else:
        return
    raise InvalidError(
        f"{label(index)}, column {name!r}: {cell[:40]!r} {cause}. "
        "Use one decimal mark, and no thousands separators."
    )


def _check_points(cells: dict[str, list[str]], label: RowLabel) -> None:
    """Where semicolons are the custom, 950 beside 1.200 may be 950 beside 1200."""
    pointed = (cell for column in cells.values() for cell in column if "." in cell)
    if not all(_MAY_BE_GROUPED.fullmatch(cell.strip()) for cell in pointed):
        return
    for name, column in cells.items():
        index = next((index for index, cell in enumerate(column) if "." in cell), None)
        if index is not None and any(re.fullmatch(r"-?\d{2,3}", cell) for cell in column):
            raise InvalidError(
                f"{label(index)}, column {name!r}: {column[index]!r} may have a decimal point or "
                "a thousands separator. Use decimal commas, and no thousands separators."
            )


def _read_column(column: list[str], name: str, label: RowLabel) -> Array:
    # Pydantic reads long numbers far faster than `float`. Both take 1_000, which no table means.
    with suppress(ValueError):
        if "_" not in "".join(column):
            return np.array(_FLOATS.validate_python(column))
    values = np.empty(len(column))
    for index, cell in enumerate(column):
        try:
            values[index] = np.nan if is_gap(cell) else _parse(cell)
        except ValueError:
            place = f"{label(index)}, column {name!r}"
            raise InvalidError(f"{place}: {cell[:40]!r} is not a number.") from None
    return values


def _parse(cell: str) -> float:
    text = cell.strip().lower().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(_FORTRAN_EXPONENT.sub("e", text).replace("_", "?"))


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in _GAPS


def is_number(cell: str) -> bool:
    with suppress(ValueError):
        return not isnan(_parse(cell))
    return False
