"""Reading a table of records, from JSON or from a file."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from limen_app import documents, limits
from limen_app.errors import InvalidError, TooLargeError
from limen_app.sample_sets import points
from limen_app.sample_sets.files.cells import Column
from limen_app.sample_sets.files.formats import layouts_of
from limen_app.sample_sets.files.layout import Layout, Record, is_blank, is_comment
from limen_app.sample_sets.files.numerals import is_number, read_numbers
from limen_app.sample_sets.schemas import FileOptions
from limen_app.sample_sets.uploads import is_file
from limen_app.scenarios.schemas import NewScenarios
from limen_core.arrays import Array


def read(content: bytes, labelled: bool) -> tuple[list[str], Array]:
    """The records' names, and their values (records, length). `labelled` is as for `is_file`."""
    if is_file(content, labelled):
        given = documents.validate({"records": _from_file(content)}, NewScenarios).records
    else:
        given = documents.read(content, NewScenarios).records
    names, rows = list(given), list(given.values())

    def label(index: int) -> str:
        return f"The record {names[index]!r}"

    for index, row in enumerate(rows):
        _check_length(len(row))
        if len(row) != len(rows[0]):
            raise InvalidError(
                f"{label(index)} has {len(row)} values, but the first has {len(rows[0])}."
            )
    records = points.to_matrix(rows, list(map(str, range(1, len(rows[0]) + 1))), label)
    if (unusable := ~(np.abs(records) <= limits.MAGNITUDE).all(axis=1)).any():
        raise InvalidError(
            f"{label(int(unusable.argmax()))} has a value that is missing, infinite or too large."
        )
    if not (np.ptp(records, axis=0) > 1e-8 * np.abs(records).max(axis=0)).any():
        raise InvalidError("records: these are all the same, so there is nothing uncertain.")
    return names, records


def _from_file(content: bytes) -> dict[str, list[float]]:
    """Each line is a record: its name, unless the first line has none, and then its values."""
    layout = next(filter(_starts_with_a_record, layouts_of(content, FileOptions())[0]), None)
    if layout is None:
        raise InvalidError(
            "Each line must be one record: an optional name, and then numbers. Give no header."
        )
    found: dict[str, list[float]] = {}
    named = not is_number(next(_lines(layout))[1][0])
    for number, cells in islice(_lines(layout), limits.SCENARIOS + 1):
        name = cells.pop(0).strip() if named else f"line-{number}"
        if name in found:
            raise InvalidError(f"Line {number}: the name {name[:40]!r} is used again.")
        found[name] = _values(cells, layout.delimiter, number)
    return found


def _lines(layout: Layout) -> Iterator[Record]:
    return (line for line in layout.records(0) if not (is_blank(line[1]) or is_comment(line[1])))


def _starts_with_a_record(layout: Layout) -> bool:
    _, cells = next(_lines(layout), (0, []))
    return len(cells) > 1 and bool(cells[0].strip()) and all(map(is_number, cells[1:]))


def _values(cells: list[str], delimiter: str, line: int) -> list[float]:
    _check_length(len(cells))
    (column := Column()).extend(cells)
    found = read_numbers({"values": column}, delimiter, lambda at: f"Line {line}, value {at + 1}")
    return list(found["values"].tolist())


def _check_length(length: int) -> None:
    if length > limits.RECORD_VALUES:
        raise TooLargeError(f"A record may have at most {limits.RECORD_VALUES:,} values.")
