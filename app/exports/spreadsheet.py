"""CSV that keeps every digit, and whose text a spreadsheet does not run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"(?![+-]?[\d.,]+([eEdD][+-]?\d+)?\Z)(\s*[=+@-]|[\t\r])")


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """None and NaN are empty cells."""
    stream = io.StringIO()
    # Text is always quoted, because some spreadsheets split at semicolons.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    text = stream.getvalue()
    # Excel reads UTF-8 only after a byte-order mark, which other programs may stumble on.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, bool):
        return int(value)
    return None if value != value else value
