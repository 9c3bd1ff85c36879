"""Delimited and whitespace-aligned text."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial

from app import limits
from app.errors import InvalidError, TooLargeError
from app.sample_sets.files.layout import HEADER_WITHIN, Layout, Record

_DELIMITERS = ",;\t| "


def text_layouts(text: str) -> list[Layout]:
    lines = io.StringIO(text, newline=None).readlines()
    if max(map(len, lines), default=0) > limits.LINE_CHARACTERS:
        raise TooLargeError(f"A line may have at most {limits.LINE_CHARACTERS:,} characters.")
    head = [line[: csv.field_size_limit()] for line in lines[:HEADER_WITHIN]]
    return [
        Layout(
            head=[next(_reader([line], delimiter), []) for line in head],
            records=partial(_records, lines, delimiter),
            delimiter=delimiter,
        )
        for delimiter in _DELIMITERS
    ]


def _reader(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    aligned = (re.sub(r"\s+", " ", line).strip() for line in lines)
    source = aligned if delimiter == " " else lines
    return csv.reader(source, delimiter=delimiter, skipinitialspace=True)


def _records(lines: list[str], delimiter: str, start: int) -> Iterator[Record]:
    reader = _reader(lines[start:], delimiter)
    number = start + 1
    try:
        for record in reader:
            following = start + reader.line_num + 1  # type: ignore[attr-defined]
            # An unclosed quotation mark in a remark would swallow the rows after it.
            if following > number + 1 and "".join(lines[number - 1 : following - 1]).count('"') % 2:
                raise csv.Error("a quoted cell never ends")
            yield number, record
            number = following
    except csv.Error as error:
        raise InvalidError(f"Line {number}: {error}. Is a quotation mark unclosed?") from error
