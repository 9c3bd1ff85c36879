"""Numbers as tables spell them: decimal points or commas, Fortran exponents and gaps."""

import re
from collections.abc import Iterator
from contextlib import suppress
from math import isnan
from typing import Annotated

import numpy as np
from pydantic import FailFast, TypeAdapter

from app.errors import InvalidError
from app.sample_sets.files.cells import SEPARATOR, Column
from app.sample_sets.points import RowLabel
from core.arrays import Array

_FLOATS = TypeAdapter(Annotated[list[float], FailFast()])
_GAPS = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"}
_MAY_BE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])(?:d|(?=[+-]\d{3}$))")


def read_numbers(cells: dict[str, Column], delimiter: str, label: RowLabel) -> dict[str, Array]:
    """Each column as numbers, with NaN for a gap."""
    _check_decimal_mark(cells, delimiter, label)
    return {name: _read_column(column, name, label) for name, column in cells.items()}


def _check_decimal_mark(cells: dict[str, Column], delimiter: str, label: RowLabel) -> None:
    """A comma is read as a decimal mark, unless it or a point could be grouping thousands."""
    if not any(column.holds(",") for column in cells.values()):
        if delimiter == ";":
            _check_points(cells, label)
        return
    if any(column.holds(".") for column in cells.values()):
        rarer = min(",.", key=lambda mark: sum(1 for _ in _marked(cells, mark)))
        index, name, cell = next(_marked(cells, rarer))
        cause = "is in a table that has both points and commas in its numbers"
    elif delimiter != ";" and _may_all_be_grouped(cells, ","):
        index, name, cell = next(_marked(cells, ","))
        cause = "may have a decimal comma or a thousands separator"
    else:
        return
    raise InvalidError(
        f"{label(index)}, column {name!r}: {cell[:40]!r} {cause}. "
        "Use one decimal mark, and no thousands separators."
    )


def _marked(cells: dict[str, Column], mark: str) -> Iterator[tuple[int, str, str]]:
    """The row, column and text of each cell that has the mark."""
    for name, column in cells.items():
        yield from (
            (index, name, cell.strip()) for index, cell in enumerate(column) if mark in cell
        )


def _may_all_be_grouped(cells: dict[str, Column], mark: str) -> bool:
    return all(_MAY_BE_GROUPED.fullmatch(cell) for _, _, cell in _marked(cells, mark))


def _check_points(cells: dict[str, Column], label: RowLabel) -> None:
    """Where semicolons are the custom, 950 beside 1.200 may be 950 beside 1200."""
    if not _may_all_be_grouped(cells, "."):
        return
    for name, column in cells.items():
        if column.holds(".") and any(re.fullmatch(r"-?\d{2,3}", cell) for cell in column):
            index, _, cell = next(_marked({name: column}, "."))
            raise InvalidError(
                f"{label(index)}, column {name!r}: {cell!r} may have a decimal point or "
                "a thousands separator. Use decimal commas, and no thousands separators."
            )


def _read_column(column: Column, name: str, label: RowLabel) -> Array:
    values: list[float] = []
    for text in column.texts():
        # Pydantic reads numbers far faster than `float`. Both take 1_000, which no table means.
        with suppress(ValueError):
            if "_" not in text:
                values += _FLOATS.validate_python(text.replace(",", ".").split(SEPARATOR))
                continue
        for cell in text.split(SEPARATOR):
            try:
                values.append(np.nan if is_gap(cell) else _parse(cell))
            except ValueError:
                place = f"{label(len(values))}, column {name!r}"
                raise InvalidError(f"{place}: {cell[:40]!r} is not a number.") from None
    return np.array(values)


def _parse(cell: str) -> float:
    text = cell.strip().lower().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(_FORTRAN_EXPONENT.sub("e", text).replace("_", "?"))


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in _GAPS


def is_number(cell: str) -> bool:
    with suppress(ValueError):
        return not isnan(_parse(cell))
    return False
