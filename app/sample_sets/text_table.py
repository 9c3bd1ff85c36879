"""Reads samples from a text table whose header names the columns."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np

from app import limits
from app.errors import InvalidError
from app.sample_sets.batch import Batch
from app.sample_sets.numerals import read_numbers
from app.sample_sets.points import category_indices
from core.space import Space

_DELIMITERS = ",;\t| "
_HEADER_WITHIN = 200  # lines
_COMMENT_MARKS = "#%"


def read_text_table(content: bytes, space: Space, outputs: list[str]) -> Batch:
    inputs = space.names
    noise_columns = [f"{name}_noise_sd" for name in outputs]
    # Numbers are ASCII in any encoding that this misreads, and a misread name is reported.
    lines = io.StringIO(content.decode("utf-8-sig", errors="replace"), newline=None).readlines()
    start, delimiter, header = _find_header(lines, inputs, outputs)
    positions = _positions(header, inputs + outputs + noise_columns)
    numbers, records = [], []
    for number, record in _records(lines, start + 1, delimiter):
        if len(record) != len(header):
            record = _fit_to_header(record, header, number)
        numbers.append(number)
        records.append(record)
        if len(records) > limits.ROWS_PER_REQUEST:
            raise InvalidError(f"A request may hold at most {limits.ROWS_PER_REQUEST:,} rows.")

    def label(index: int) -> str:
        return f"Row {index + 1} (line {numbers[index]})"

    cells = {name: [record[at] for record in records] for name, at in positions.items()}
    for item in space.inputs:
        if item.categories:
            texts = [cell.strip() for cell in cells[item.name]]
            cells[item.name] = list(map(str, category_indices(texts, item, label)))
    columns = read_numbers(cells, delimiter, label)
    for name in inputs:
        if (missing := np.isnan(columns[name])).any():
            raise InvalidError(
                f"{label(int(missing.argmax()))}, column {name!r}: no value is given."
            )
    absent = np.full(len(records), np.nan)
    return Batch(
        x=np.column_stack([columns[name] for name in inputs]),
        y=np.column_stack([columns.get(name, absent) for name in outputs]),
        noise_sd=np.column_stack([columns.get(name, absent) for name in noise_columns]),
        ignored=[cell for at, cell in enumerate(header) if cell and at not in positions.values()],
        label=lambda _: label,
    )


def _find_header(
    lines: list[str], inputs: list[str], outputs: list[str]
) -> tuple[int, str, list[str]]:
    """The first line that names every input and an output, with the delimiter that shows it."""
    closest: tuple[list[str], dict[str, int]] = [], {}
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        line = line if line.startswith(tuple(inputs + outputs)) else line.lstrip(_COMMENT_MARKS)
        for delimiter in _DELIMITERS:
            header = [cell.strip() for cell in _split_one(line, delimiter)]
            found = _positions(header, inputs + outputs)
            if found.keys() >= set(inputs) and found.keys() & outputs:
                return index, delimiter, header
            if len(found) > len(closest[1]) or not any(closest[0]):
                closest = header, found
    absent = [repr(name) for name in inputs if name not in closest[1]]
    lacking = ", ".join(absent) or "an output, such as " + repr(outputs[0])
    raise InvalidError(
        f"The table needs a header line, in UTF-8, that has a column for {lacking}. "
        f"The closest line has {str(closest[0])[:500]}."
    )


def _positions(header: list[str], names: list[str]) -> dict[str, int]:
    """Each name's column. Letter case counts only where it tells names apart."""
    positions = {}
    for name in names:
        matches = [at for at, cell in enumerate(header) if cell == name] or [
            at
            for at, cell in enumerate(header)
            if cell.casefold() == name.casefold() and cell not in names
        ]
        if len(matches) > 1:
            raise InvalidError(f"The header has {len(matches)} columns named {name!r}.")
        if matches:
            positions[name] = matches[0]
    return positions


def _reader(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        lines = [re.sub(r"\s+", " ", line).strip() for line in lines]
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _split_one(line: str, delimiter: str) -> list[str]:
    return next(_reader([line[: csv.field_size_limit()]], delimiter), [])


def _records(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, each with its line number."""
    reader = _reader(lines[start:], delimiter)
    number = start + 1
    try:
        for record in reader:
            # A spreadsheet's #N/A or #DIV/0! is a cell, not a comment.
            if "".join(record).strip() and not re.match(r"#(?![A-Z/0]+[!?A]$)", record[0]):
                yield number, record
            number = start + reader.line_num + 1  # type: ignore[attr-defined]
    except csv.Error as error:
        raise InvalidError(f"Line {number}: {error}. Is a quotation mark unclosed?") from error


def _fit_to_header(record: list[str], header: list[str], number: int) -> list[str]:
    """Delimiters at the ends of lines may differ. Anything else could shift the columns."""
    named = max(at for at, cell in enumerate(header) if cell) + 1
    if len(record) < named or "".join(record[len(header) :]).strip():
        raise InvalidError(f"Line {number} has {len(record)} values, but the header has {named}.")
    return record
