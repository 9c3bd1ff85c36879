"""Reads any supported file as named columns of text."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from app import sizes
from app.errors import InvalidError
from app.sample_sets.files import json_table, workbook
from app.sample_sets.files.cells import Column
from app.sample_sets.files.header import Header, Wanted, find_header, given_header, positions
from app.sample_sets.files.layout import Layout, Record, as_text, is_blank, is_comment
from app.sample_sets.files.numerals import read_numbers
from app.sample_sets.files.text import text_layouts
from app.sample_sets.files.units import stands_for_units
from app.sample_sets.points import category_indices
from app.sample_sets.schemas import FileOptions
from core.arrays import Array
from core.problem.space import Space

_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_CELLS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Table:
    """The cells below a header."""

    header: Header
    columns: list[Column]
    lines: Sequence[int]  # each row's number in the file
    notes: list[str]  # on what was skipped

    def __len__(self) -> int:
        return len(self.lines)

    def label(self, index: int) -> str:
        return f"Row {index + 1} ({self.header.layout.unit} {self.lines[index]})"

    def column(self, at: int) -> list[str]:
        return list(self.columns[at])

    def others(self, names: list[str]) -> list[int]:
        """The places of the named columns that are not among `names`."""
        used = positions(self.header.names, names).values()
        return [at for at, name in enumerate(self.header.names) if name and at not in used]

    def numbers(self, cells: dict[str, Column]) -> dict[str, Array]:
        return read_numbers(cells, self.header.layout.delimiter, self.label)

    def matrices(self, space: Space, results: list[str]) -> tuple[Array, Array]:
        """The inputs, which must be complete, and the results, with NaN where there is none."""
        places = positions(self.header.names, space.names + results)
        cells = {name: self.columns[at] for name, at in places.items()}
        for item in space.inputs:
            if item.categories:
                texts = list(map(as_text, cells[item.name]))
                cells[item.name] = indices = Column()
                indices.extend(list(map(str, category_indices(texts, item, self.label))))
        columns = self.numbers(cells)
        for name in space.names:
            if (missing := np.isnan(columns[name])).any():
                place = f"{self.label(int(missing.argmax()))}, column {name!r}"
                raise InvalidError(f"{place}: no value is given.")
        values = np.full((len(self), len(space.names + results)), np.nan)
        for j, name in enumerate(space.names + results):
            if name in columns:
                values[:, j] = columns.pop(name)
        return values[:, : len(space.names)], values[:, len(space.names) :]


def read_table(content: bytes, wanted: Wanted, options: FileOptions) -> Table:
    layouts = _layouts(content, options)
    if options.columns:
        header = given_header(layouts, options.columns)
        if lacking := wanted.lacking(header.names):
            raise InvalidError(f"columns: there is none for {', '.join(lacking)}.")
    else:
        header = find_header(layouts, wanted)
    table = _below(header)
    if not table:
        raise InvalidError("There are no rows below the header. A line that starts with # is none.")
    _refuse_summary(table)
    return table


def _layouts(content: bytes, options: FileOptions) -> list[Layout]:
    if content.startswith(workbook.SIGNATURES):
        return workbook.sheet_layouts(content, options.sheet)
    if b"\0" in content:
        raise InvalidError("This is not UTF-8 text. Save it as CSV in UTF-8, or as .xlsx.")
    if json_table.START.match(content):
        sizes.check_json(content)
        return [json_table.json_layout(content)]
    sizes.check_lines(content)
    return text_layouts(content)


def _below(header: Header) -> Table:
    layout, width = header.layout, len(header.names)
    columns, lines = [Column() for _ in range(width)], array("l")
    skipped: list[int] = []
    records, units = _records(header, skipped), []
    first = list(islice(records, 2))
    if layout.unit != "record" and len(first) > 1 and stands_for_units(first[0][1], first[1][1]):
        place = f"{layout.unit.capitalize()} {first.pop(0)[0]}"
        units.append(f"{place} was skipped, as it seems to give units.")
    records = chain(first, records)
    while block := list(islice(records, _CELLS_AT_ONCE // max(width, 1) + 1)):
        numbers, rows = zip(*block, strict=True)
        lines.extend(numbers)
        sizes.check_rows(len(lines))
        sizes.check_values(len(lines) * width)
        for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
            column.extend(cells)
    return Table(header, columns, lines, _notes(header, skipped) + units)


def _records(header: Header, skipped: list[int]) -> Iterator[Record]:
    """The rows, each as wide as the header. Comments' numbers are added to `skipped`."""
    layout, width = header.layout, len(header.names)
    repeated = layout.head[header.start - 1] if header.start else None
    for number, cells in layout.records(header.start):
        if not (cells and cells[0].strip()) and is_blank(cells):
            continue
        if cells == repeated or (layout.delimiter and "#" in cells[0] and is_comment(cells)):
            skipped.append(number)
            continue
        if len(cells) != width:
            if not header.fits(cells):
                place = f"{layout.unit.capitalize()} {number}"
                raise InvalidError(f"{place} has {len(cells)} values, but the header has {width}.")
            cells = cells[:width] + [""] * (width - len(cells))
        yield number, cells


def _notes(header: Header, skipped: list[int]) -> list[str]:
    layout, notes = header.layout, []
    if layout.sheet is not None:
        notes.append(f"The table is from the sheet {layout.sheet!r}.")
    if not all(map(is_blank, layout.head[: max(0, header.start - 1)])):
        notes.append(f"The header is on {layout.unit} {header.start}. What is above was skipped.")
    if skipped:
        notes.append(
            f"Comments and repeated headers were skipped: {len(skipped):,} in all, "
            f"the first on {layout.unit} {skipped[0]}."
        )
    return notes


def _refuse_summary(table: Table) -> None:
    """A row of totals under the table would pass for a sample."""
    for at, column in enumerate(table.columns):
        last = column.last(min(5, len(table) - 1))
        for index, cell in enumerate(last, len(table) - len(last)):
            if _SUMMARY.fullmatch(cell.strip()) and table.column(at).count(cell) == 1:
                raise InvalidError(
                    f"{table.label(index)}: {cell.strip()!r} marks a summary, not a run. Remove it."
                )
