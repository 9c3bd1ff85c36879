"""CSV that keeps every digit, and whose text a spreadsheet does not run as a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

_FORMULA = re.compile(r"(?![+-]?[\d.,]+([eEdD][+-]?\d+)?\Z)(\s*[=+@-]|[\t\r])")
_PIECE_CHARACTERS = 2**20


def to_csv(
    header: Sequence[str], rows: Iterable[Iterable[object]], ascii_rows: bool
) -> Iterator[bytes]:
    """The file in pieces. None and NaN are empty cells."""
    # Excel reads UTF-8 only after a byte-order mark, which other programs may stumble on.
    if not (ascii_rows and all_ascii(header)):
        yield codecs.BOM_UTF8
    stream = io.StringIO()
    # Text is always quoted, because some spreadsheets split at semicolons.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        if stream.tell() > _PIECE_CHARACTERS:
            yield stream.getvalue().encode()
            stream.seek(0)
            stream.truncate()
    yield stream.getvalue().encode()


def all_ascii(cells: Iterable[object]) -> bool:
    return all(cell.isascii() for cell in cells if isinstance(cell, str))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, bool):
        return int(value)
    return None if value != value else value
