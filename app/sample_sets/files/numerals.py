"""Numbers as tables spell them: decimal points or commas, Fortran exponents and gaps."""

import re
from collections.abc import Iterator
from contextlib import suppress
from math import isnan
from typing import Annotated

import numpy as np
from pydantic import FailFast, TypeAdapter

from limen_app.errors import InvalidError
from limen_app.sample_sets.files.cells import SEPARATOR, Column
from limen_app.sample_sets.points import RowLabel
from limen_core.arrays import Array

_FLOATS = TypeAdapter(Annotated[list[float], FailFast()])
_GAPS = {"", "na", "n/a", "<na>", "nan", "-nan", "null", "none", "missing", "-", "--", "–", "—"}
# A spreadsheet's errors in any language, such as #DIV/0!, #¡NUM! and #NV, and C's NaN on Windows.
_NO_VALUE = re.compile(
    r"#[¡¿]?[^\W\d_][\w/]*[!?]|#\w/\w|#n[vb]|err:\d+|-?1\.#(ind|qnan)\d*|-?nan\(\w*\)"
)
_MAY_BE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED_BY = {
    ",": re.compile(r"[+\-−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[+\-−]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([\s'’]\d{3})+(\.\d*)?")
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])(?:d|(?=[+-]\d{3}$))")


def read_numbers(cells: dict[str, Column], delimiter: str, label: RowLabel) -> dict[str, Array]:
    """Each column as numbers, with NaN for a gap."""
    grouping = _grouping_mark(cells, delimiter, label)
    return {name: _read_column(column, grouping, name, label) for name, column in cells.items()}


def loose_numbers(column: Column) -> Array:
    """With NaN for whatever is no number. It is for judging a column, not for storing it."""
    values: list[float] = []
    for text in column.texts():
        if (block := _plain_numbers(text)) is None:
            cells = text.split(SEPARATOR)
            block = list(map({cell: _loose(cell) for cell in set(cells)}.__getitem__, cells))
        values += block
    return np.array(values)


def _grouping_mark(cells: dict[str, Column], delimiter: str, label: RowLabel) -> str:
    """The mark that groups thousands, if some cell leaves no doubt of it. Doubt is refused."""
    if not any(column.holds(",") for column in cells.values()):
        if delimiter == ";":
            _check_points(cells, label)
        return ""
    if any(column.holds(".") for column in cells.values()):
        for mark, grouped in _GROUPED_BY.items():
            if all(grouped.fullmatch(cell) for _, _, cell in _marked(cells, mark)) and any(
                _shows_grouping(cell) for _, _, cell in _marked(cells, mark)
            ):
                return mark
        rarer = min(",.", key=lambda mark: sum(1 for _ in _marked(cells, mark)))
        index, name, cell = next(_marked(cells, rarer))
        cause = "is in a table that has both points and commas in its numbers"
    elif delimiter != ";" and _may_all_be_grouped(cells, ","):
        index, name, cell = next(_marked(cells, ","))
        cause = "may have a decimal comma or a thousands separator"
    else:
        return ""
    raise InvalidError(
        f"{label(index)}, column {name!r}: {cell[:40]!r} {cause}. "
        "Use one decimal mark, and no thousands separators."
    )


def _shows_grouping(cell: str) -> bool:
    return cell.count(",") + cell.count(".") > 1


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


def _read_column(column: Column, grouping: str, name: str, label: RowLabel) -> Array:
    values: list[float] = []
    for text in column.texts():
        text = text.replace(grouping, "") if grouping else text
        if (block := _plain_numbers(text)) is not None:
            values += block
            continue
        for cell in text.split(SEPARATOR):
            try:
                values.append(np.nan if is_gap(cell) else _parse(cell))
            except ValueError:
                place = f"{label(len(values))}, column {name!r}"
                raise InvalidError(f"{place}: {cell[:40]!r} is not a number.") from None
    return np.array(values)


def _plain_numbers(text: str) -> list[float] | None:
    # Pydantic reads numbers far faster than `float`. Both take 1_000, which no table means.
    with suppress(ValueError):
        if "_" not in text:
            return _FLOATS.validate_python(text.replace(",", ".").split(SEPARATOR))
    return None


def _parse(cell: str) -> float:
    text = cell.strip().lower().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if _SPACED.fullmatch(text):
        text = re.sub(r"[\s'’]", "", text)
    return float(_FORTRAN_EXPONENT.sub("e", text).replace("_", "?"))


def _loose(cell: str) -> float:
    if _shows_grouping(cell):
        for mark, grouped in _GROUPED_BY.items():
            if grouped.fullmatch(cell.strip()):
                cell = cell.replace(mark, "")
    try:
        return _parse(cell)
    except ValueError:
        return np.nan


def is_gap(cell: str) -> bool:
    text = cell.strip().lower()
    return text in _GAPS or bool(_NO_VALUE.fullmatch(text))


def is_number(cell: str) -> bool:
    return not isnan(_loose(cell))
