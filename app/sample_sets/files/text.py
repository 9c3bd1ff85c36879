"""Delimited and whitespace-aligned text in UTF-8. Lines are decoded as they are read."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from limen_app import limits
from limen_app.errors import InvalidError, TooLargeError
from limen_app.sample_sets.files.layout import HEADER_WITHIN, Layout, Record, heading
from limen_app.sample_sets.files.numerals import is_number

# Two spaces stand for wide gaps, between which a cell may hold single spaces.
_DELIMITERS = [",", ";", "\t", "|", " ", "  "]
_BEFORE_A_UNIT = re.compile(r"(?<=[^\W_]) (?=(\([^\s()]*\)|\[[^\s\]]*\])(?!\S))")


def text_layouts(content: bytes) -> list[Layout]:
    head = [line[: csv.field_size_limit()] for line in islice(_lines(content, 0), HEADER_WITHIN)]
    offsets = [0]
    for _ in head:
        offsets.append(_next_line(content, offsets[-1]))
    quoted = all(line.startswith('"') for line in head if line.strip())
    return [
        Layout(
            head=[heading(_named_cells(line, delimiter)) for line in head],
            records=partial(_records, content, offsets, delimiter),
            delimiter=delimiter[0],
            quotes_first_cells=quoted,
        )
        for delimiter in _DELIMITERS
    ]


def _next_line(content: bytes, offset: int) -> int:
    end = re.compile(rb"\r\n?|\n").search(content, offset)
    return end.end() if end else len(content)


def _lines(content: bytes, offset: int) -> Iterator[str]:
    (stream := io.BytesIO(content)).seek(offset)
    text = io.TextIOWrapper(stream, "utf-8")
    while line := text.readline(limits.LINE_CHARACTERS + 1):
        if len(line) > limits.LINE_CHARACTERS:
            raise _too_long()
        yield line


def _too_long() -> TooLargeError:
    return TooLargeError(f"A line may have at most {limits.LINE_CHARACTERS:,} characters.")


def _named_cells(line: str, delimiter: str) -> list[str]:
    """Between single spaces, a unit in brackets stays with the name before it."""
    if delimiter != " " or '"' in line:
        return next(_reader([line], delimiter), [])
    return [cell.replace("\0", " ") for cell in _BEFORE_A_UNIT.sub("\0", line).split()]


def _at_wide_gaps(line: str) -> list[str]:
    """Long numbers may leave only one space between them."""
    cells: list[str] = []
    for cell in re.split(r"\s{2,}|\t", line.strip()):
        cells += parts if all(map(is_number, parts := cell.split())) else [cell]
    return cells


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == "  ":
        return map(_at_wide_gaps, lines)
    source = (" ".join(line.split()) for line in lines) if delimiter == " " else lines
    return csv.reader(source, delimiter=delimiter, skipinitialspace=True)


def _records(content: bytes, offsets: list[int], delimiter: str, start: int) -> Iterator[Record]:
    taken: list[str] = []  # the lines of the record that is being read

    def lines() -> Iterator[str]:
        length = 0
        for line in _lines(content, offsets[start]):
            if (length := len(line) + (length if taken else 0)) > limits.LINE_CHARACTERS:
                raise _too_long()
            taken.append(line)
            yield line

    number = start + 1
    try:
        for record in _reader(lines(), delimiter):
            # An unclosed quotation mark in a remark would swallow the rows after it.
            if len(taken) > 1 and "".join(taken).count('"') % 2:
                raise csv.Error("a quoted cell never ends")
            yield number, record
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        raise InvalidError(f"Line {number}: {error}. Is a quotation mark unclosed?") from error
