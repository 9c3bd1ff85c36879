"""What every file format is turned into: rows of text cells."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

HEADER_WITHIN = 200  # lines

Record = tuple[int, list[str]]  # a line's number, from 1, and its cells


@dataclass(frozen=True)
class Layout:
    """One way to see a file as rows: by one delimiter, or as one sheet."""

    head: list[list[str]]  # the lines among which the header may be
    records: Callable[[int], Iterator[Record]]  # the lines from this index on
    delimiter: str = ""
    sheet: str | None = None
    unit: str = "line"

    @classmethod
    def of(cls, rows: list[list[str]], sheet: str) -> Self:
        def records(start: int) -> Iterator[Record]:
            return enumerate(rows[start:], start + 1)

        return cls(rows[:HEADER_WITHIN], records, sheet=sheet, unit="sheet row")


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def is_comment(cells: list[str]) -> bool:
    # A spreadsheet's #N/A or #DIV/0! is a cell, not a comment.
    return bool(re.match(r"\s*#(?![A-Z/0]+[!?A]$)", cells[0]))


def as_text(cell: str) -> str:
    """Without the apostrophe by which an export keeps a name from being a formula."""
    return re.sub(r"^'(?=[=+@-])", "", cell.strip())
