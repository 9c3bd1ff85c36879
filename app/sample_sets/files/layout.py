"""What every file format is turned into: rows of text cells."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Self

from limen_app import limits
from limen_app.errors import InvalidError
from limen_app.sample_sets.files.numerals import is_gap
from limen_app.sample_sets.files.units import are_units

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
    headings: list[str] = field(default_factory=list)  # of groups, where no line holds them
    quotes_first_cells: bool = False
    _first_rows: dict[int, Record] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, rows: list[list[str]], sheet: str) -> Self:
        def records(start: int) -> Iterator[Record]:
            return enumerate(rows[start:], start + 1)

        return cls(list(map(heading, rows[:HEADER_WITHIN])), records, sheet=sheet, unit="sheet row")

    def first_row(self, start: int) -> Record:
        """The first line from this index on that may hold values. If none does, its number is 0."""
        # Hundreds of lines may be the header, and a million comments may lie below them all.
        for searched_from, (number, cells) in self._first_rows.items():
            if searched_from <= start and (start < number or not number):
                return number, cells
        found: Record = 0, []
        number = start
        try:
            for number, cells in self.records(start):
                if not (is_blank(cells) or is_comment(cells) or are_units(cells)):
                    found = number, heading(cells)
                    break
        except InvalidError:
            if number < HEADER_WITHIN:  # a later start may be past the fault
                return found
        self._first_rows[start] = found
        return found


def heading(cells: list[str]) -> list[str]:
    """A line that may be the header, cut to just more cells than a header may have."""
    if len(cells) <= limits.FILE_COLUMNS:
        return cells
    return [*cells[: limits.FILE_COLUMNS], "".join(cells[limits.FILE_COLUMNS :]).strip()[:1]]


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def is_comment(cells: list[str]) -> bool:
    # A spreadsheet's #N/A or #DIV/0! is a cell, and a lone % is a unit.
    return bool(re.match(r"\s*(#|%(?!$))", cells[0])) and not is_gap(cells[0])
