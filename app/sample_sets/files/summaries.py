"""Finds the rows that sum up a table, by their place and their arithmetic, in any language."""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from functools import cache

import numpy as np

from limen_app.sample_sets.files.labels import is_label_name
from limen_app.sample_sets.files.numerals import is_gap, is_number, loose_numbers
from limen_app.sample_sets.files.table import Table
from limen_core.arrays import Indices
from limen_core.problem.summaries import chance_of_summary

_MOST = 8  # rows of statistics below a table
_LONGEST_WITH_SUBTOTALS = 10_000  # rows
_MOST_SUBTOTALS = 200
_COINCIDENCE = 1e-4
_STALE = 0.03  # by how much a figure may be off, because a run was edited after it was pasted
_TITLE = re.compile(r"(grand |sub-?)?(totals?|sum|mean|average):?", re.IGNORECASE)
_DIGIT = re.compile(r"\d")


def without_summaries(table: Table) -> Table:
    return table.without(sorted(set(_Finder(table).summaries())), "totals or other statistics")


class _Finder:
    def __init__(self, table: Table) -> None:
        self._table, count = table, len(table)
        self._numbers = cache(lambda at: loose_numbers(table.columns[at]))
        self._last = range(max(1, count - _MOST), count)
        if count <= _LONGEST_WITH_SUBTOTALS:
            self._rows = dict(enumerate(zip(*table.columns, strict=True)))
        else:
            last = zip(*(column.last(_MOST) for column in table.columns), strict=True)
            self._rows = dict(zip(self._last, last, strict=False))
            self._rows[0] = tuple(next(iter(column)) for column in table.columns)

    def summaries(self) -> Iterator[int]:
        marked = self._marked()
        runs = np.delete(np.arange(len(self._table)), marked)
        for row, previous in zip(marked, [-1, *marked], strict=False):
            summed = (runs, np.arange(previous + 1, row))
            if self._is_titled(row, runs) or any(
                self._chance(row, of, _STALE) <= 1 for of in summed
            ):
                yield row
        # With no mark, the arithmetic alone must rule out a run.
        for start in self._last:
            above = runs[runs < start]
            if self._chance(start, above) < _COINCIDENCE:
                below = range(start, len(self._table))
                yield from (row for row in below if self._chance(row, above) <= 1)
                break
        if self._chance(0, runs[runs > 0]) < _COINCIDENCE:
            yield 0

    def _marked(self) -> list[int]:
        """The rows with a word or a gap where the others are numbered, or with a title."""
        first = [bool(_DIGIT.search(cells[0])) for cells in self._rows.values()]
        numbered = 2 * sum(first) >= len(first)
        return [
            row
            for (row, cells), has_digit in zip(self._rows.items(), first, strict=True)
            if (numbered and not has_digit) or (row in self._last and self._has_title(cells))
        ][-_MOST_SUBTOTALS:]

    def _has_title(self, cells: tuple[str, ...]) -> bool:
        """A category may be called "mean" too, but more than one row has it."""
        return any(
            _TITLE.fullmatch(cell.strip()) and self._table.column(at).count(cell) == 1
            for at, cell in enumerate(cells)
        )

    def _is_titled(self, row: int, runs: Indices) -> bool:
        """A word that takes the place of a run's number, below the runs, is a title too."""
        cells = self._rows[row]
        if self._has_title(cells):
            return True
        return (
            len(runs) > 1
            and row > runs[-1]
            and is_label_name(self._table.header.names[0])
            and not is_gap(cells[0])
            and not np.isnan(self._numbers(0)[runs]).any()
        )

    def _chance(self, row: int, others: Indices, slack: float = 0.0) -> float:
        """That a run would agree so with the others' statistics. Infinite if it does not agree."""
        chances = []
        for at, cell in enumerate(self._rows[row]):
            if is_number(cell):
                figure, column = float(self._numbers(at)[row]), self._numbers(at)[others]
                tolerance = max(0.51 * _last_digit(cell), slack * abs(figure))
                chances.append(chance_of_summary(figure, tolerance, column, _STALE))
                if chances[-1] == np.inf:
                    return np.inf
        if min(chances, default=1) >= 1:  # as in constant columns, with which any run agrees
            return np.inf
        # One column may agree by a symmetry of the design.
        return float(np.prod(chances)) if sum(chance < 1 for chance in chances) > 1 else 1.0


def _last_digit(cell: str) -> float:
    """The unit of a number's last digit."""
    try:
        exponent = Decimal(cell.strip().replace(",", ".")).as_tuple().exponent
    except InvalidOperation:
        return 0.1  # It has grouped thousands, which come with few decimals.
    return 10.0 ** min(exponent, 100) if isinstance(exponent, int) else 0.0
