"""Reads any supported file as named columns of text."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, islice
from typing import Self

import numpy as np

from limen_app import sizes
from limen_app.errors import InvalidError
from limen_app.sample_sets.files.cells import Column
from limen_app.sample_sets.files.formats import layouts_of
from limen_app.sample_sets.files.header import Header, Wanted, find_header, given_header, log_advice
from limen_app.sample_sets.files.layout import Layout, Record, is_blank, is_comment
from limen_app.sample_sets.files.names import as_text, positions
from limen_app.sample_sets.files.numerals import is_number, read_numbers
from limen_app.sample_sets.files.units import stands_for_units
from limen_app.sample_sets.points import category_indices
from limen_app.sample_sets.schemas import FileOptions, SkippedRow
from limen_core.arrays import Array
from limen_core.problem.space import Space

_CELLS_AT_ONCE = 50_000
_LISTED, _NAMED = 100, 10  # skipped lines: in a reply, and in one of its notes
_MOST_REMARKS = 100  # lines below a table

Skipped = dict[str, list[int]]  # the numbers of lines, by what they are


@dataclass(frozen=True)
class Table:
    """The cells below a header."""

    header: Header
    columns: list[Column]
    lines: Sequence[int]  # each row's number in the file
    remarks: list[str]  # on how the file was read
    skipped: Skipped
    statuses: list[int] = field(default_factory=list)  # the columns that say how runs ended

    def __len__(self) -> int:
        return len(self.lines)

    def label(self, index: int) -> str:
        return f"Row {index + 1} ({self.header.layout.unit} {self.lines[index]})"

    def column(self, at: int) -> list[str]:
        return list(self.columns[at])

    def places(self, names: list[str]) -> dict[str, int]:
        return positions(self.header.names, names)

    def others(self, names: list[str]) -> list[int]:
        """The places of the named columns that are not among `names`."""
        used = self.places(names).values()
        return [at for at, name in enumerate(self.header.names) if name and at not in used]

    def without(self, rows: list[int], what: str) -> Self:
        if not rows:
            return self
        kept = np.isin(np.arange(len(self)), rows, invert=True).tolist()
        return replace(
            self,
            columns=[column.only(kept) for column in self.columns],
            lines=array("l", compress(self.lines, kept)),
            skipped=self.skipped | {what: [self.lines[row] for row in rows]},
        )

    @property
    def notes(self) -> list[str]:
        notes = list(self.remarks)
        for what, lines in self.skipped.items():
            more = f" and {len(lines) - _NAMED:,} more" if len(lines) > _NAMED else ""
            unit = self.header.layout.unit + "s" * (len(lines) > 1)
            notes.append(f"Skipped {unit} {', '.join(map(str, lines[:_NAMED]))}{more}: {what}.")
        return notes

    def skipped_rows(self) -> list[SkippedRow]:
        first = sorted((n, what) for what, lines in self.skipped.items() for n in lines[:_LISTED])
        return [SkippedRow(line=line, reason=what) for line, what in first[:_LISTED]]

    def check_complete(self, name: str, values: Array, advice: str = "") -> None:
        if (missing := np.isnan(values)).any():
            raise InvalidError(
                f"{self.label(int(missing.argmax()))}, column {name!r}: no value is given. An "
                f"input needs one in every row, and it lacks one in {missing.sum():,} of "
                f"{len(self):,}. Fill them in or remove those rows.{advice}"
            )

    def numbers(self, cells: dict[str, Column]) -> dict[str, Array]:
        return read_numbers(cells, self.header.layout.delimiter, self.label)

    def matrices(self, space: Space, results: list[str]) -> tuple[Array, Array]:
        """The inputs, which must be complete, and the results, with NaN where there is none."""
        places = self.places(space.names + results)
        cells = {name: self.columns[at] for name, at in places.items()}
        for item in space.inputs:
            if item.categories:
                declared = {as_text(category): category for category in item.categories}
                texts = [declared.get(text, text) for text in map(as_text, cells[item.name])]
                cells[item.name] = indices = Column()
                indices.extend(list(map(str, category_indices(texts, item, self.label))))
        columns = self.numbers(cells)
        for name in space.names:
            self.check_complete(name, columns[name])
        values = np.full((len(self), len(space.names + results)), np.nan)
        for j, name in enumerate(space.names + results):
            if name in columns:
                values[:, j] = columns.pop(name)
        return values[:, : len(space.names)], values[:, len(space.names) :]


def read_table(content: bytes, wanted: Wanted, options: FileOptions) -> Table:
    layouts, remarks = layouts_of(content, options)
    return table_in(layouts, wanted, options, remarks)


def table_in(
    layouts: list[Layout], wanted: Wanted, options: FileOptions, remarks: list[str]
) -> Table:
    try:
        if options.columns:
            header = given_header(layouts, options.columns)
            if lacking := wanted.lacking(header.names):
                raise InvalidError(f"columns: there is none for {', '.join(lacking)}.")
        else:
            header = find_header(layouts, wanted)
    except InvalidError as error:
        raise InvalidError(" ".join([str(error), *remarks])) from None
    table = _below(header, remarks + _remarks(header))
    if not table:
        advice = log_advice(layouts) or " A line that starts with # is none."
        raise InvalidError(f"There are no rows below the header.{advice}")
    return table


def _below(header: Header, remarks: list[str]) -> Table:
    width = len(header.names)
    columns, lines = [Column() for _ in range(width)], array("l")
    skipped: Skipped = {}
    records = _fitted(header, _rows(header, skipped), remarks)
    first = list(islice(records, 2))
    if (
        header.layout.unit != "record"
        and len(first) > 1
        and stands_for_units(first[0][1], first[1][1])
    ):
        skipped["units"] = [first.pop(0)[0]]
    records = chain(first, records)
    while block := list(islice(records, _CELLS_AT_ONCE // max(width, 1) + 1)):
        numbers, rows = zip(*block, strict=True)
        lines.extend(numbers)
        sizes.check_rows(len(lines))
        sizes.check_values(len(lines) * width)
        for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
            column.extend(cells)
    return Table(header, columns, lines, remarks, skipped)


def _rows(header: Header, skipped: Skipped) -> Iterator[Record]:
    """The lines that should hold values. The others' numbers are added to `skipped`."""
    layout, width = header.layout, len(header.names)
    repeated = layout.head[header.top : header.start]
    remarks: list[Record] = []  # which are faults if a row follows them
    for number, cells in layout.records(header.start):
        first = cells[0].strip() if cells else ""
        if not first and is_blank(cells):
            continue
        if cells in repeated or (layout.delimiter and first[:1] in "#%" and is_comment(cells)):
            skipped.setdefault("comments or repeated headers", []).append(number)
        elif (
            (len(cells) != width or (width > 2 and not cells[1]))
            and _is_remark(cells, layout)
            and len(remarks) < _MOST_REMARKS
        ):
            remarks.append((number, cells))
        else:
            if remarks:
                yield from remarks
                remarks.clear()
            yield number, cells
    if remarks:
        skipped["remarks below the table"] = [number for number, _ in remarks]


def _is_remark(cells: list[str], layout: Layout) -> bool:
    """Text that stands alone on its line."""
    filled = [cell for cell in cells if cell.strip()]
    alone = len(filled) == 1 or layout.delimiter == " "
    return (
        alone
        and layout.unit != "record"
        and not is_number(filled[0])
        and 2 * sum(map(is_number, filled)) < len(filled)
    )


def _fitted(header: Header, records: Iterator[Record], remarks: list[str]) -> Iterator[Record]:
    """Each as wide as the header."""
    width, unit, noted = len(header.names), header.layout.unit, False
    for number, cells in records:
        if len(cells) != width:
            if not header.fits(cells):
                raise InvalidError(
                    f"{unit.capitalize()} {number} has {len(cells)} values, but the header has "
                    f"{width}.{log_advice([header.layout])}"
                )
            if not noted and (noted := not is_blank(cells[width:])):
                remarks.append(f"Cells beside the table were skipped, first on {unit} {number}.")
            if is_blank(cells := cells[:width] + [""] * (width - len(cells))):
                continue
        yield number, cells


def _remarks(header: Header) -> list[str]:
    layout, remarks = header.layout, []
    if layout.sheet is not None:
        remarks.append(f"The table is from the sheet {layout.sheet!r}.")
    if not all(map(is_blank, layout.head[: header.top])):
        start = "header is" if header.top < header.start else "rows start"
        remarks.append(f"The {start} on {layout.unit} {header.top + 1}. What is above was skipped.")
    if (
        header.start
        and len(header.names) > len(layout.head[header.start - 1])
        and not header.names[0]
    ):
        remarks.append("The header has one name too few, so each row's first value is its label.")
    return remarks
