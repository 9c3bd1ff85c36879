"""Finds the lines that name a file's columns, and the delimiter or sheet that shows them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise, zip_longest

from limen_app import limits
from limen_app.errors import InvalidError
from limen_app.sample_sets.files.labels import is_label_name
from limen_app.sample_sets.files.layout import Layout, is_blank, is_comment
from limen_app.sample_sets.files.names import as_text, loosely, positions
from limen_app.sample_sets.files.numerals import is_number
from limen_app.sample_sets.files.units import are_units

_COMMENT_MARKS = "#%"
_TIERS = 3  # of names, one above another
_SETTING = re.compile(r"\w ?= ?[-+.]?\d")


@dataclass(frozen=True)
class Wanted:
    """A header has each of `every`, and one of `some`."""

    every: list[str] = field(default_factory=list)
    some: list[str] = field(default_factory=list)
    # If false, these are too few to tell the header from a title that mentions them.
    conclusive: bool = False

    def lacking(self, names: list[str]) -> list[str]:
        known = set(map(loosely, names)) if self.every or self.some else set()
        found = positions(
            names, [name for name in self.every + self.some if loosely(name) in known]
        )
        absent = [repr(name) for name in self.every if name not in found]
        if self.some and not found.keys() & self.some:
            absent.append(f"an output, such as {self.some[0]!r}")
        return absent


@dataclass(frozen=True)
class Header:
    layout: Layout
    names: list[str]
    top: int  # the index of its first line
    start: int  # and of the line after it
    headings: list[str] = field(default_factory=list)  # of the group that each column is in

    @property
    def place(self) -> str:
        return f"{self.layout.unit} {self.start}"

    def heading(self, at: int) -> str:
        return self.headings[at] if at < len(self.headings) else ""

    def fits(self, cells: list[str]) -> bool:
        """Ends of lines may differ, and remarks stand beside a table. Nothing may shift it."""
        width, is_sheet = len(self.names), self.layout.sheet is not None
        if is_blank(cells[width:]):
            return len(cells) >= width or is_sheet  # which stores no empty cells at a row's end
        padded = self.start > 0 and len(cells) == len(self.layout.head[self.start - 1])
        return (is_sheet or padded) and not is_number(cells[width])

    def numbers_below(self) -> int:
        """How many numbers the first two rows have, as far as they line up with the names."""
        count, start = 0, self.start
        for _ in range(2):
            start, cells = self.layout.first_row(start)
            numbers = sum(map(is_number, cells[: len(self.names)])) if self.fits(cells) else 0
            count += numbers
            if not numbers or start > len(self.layout.head):
                break
        return count

    def rank(self) -> tuple[int, int, int]:
        """The fullest table, then the first, then the last of the comments above its rows."""
        return -self.numbers_below(), self.layout.first_row(self.start)[0], -self.start


def find_header(layouts: list[Layout], wanted: Wanted) -> Header:
    candidates = [header for layout in layouts for header in _candidates(layout, wanted)]
    if not candidates:
        raise InvalidError(_why_none(layouts, wanted))
    if wanted.conclusive:
        return _in_one_sheet(sorted(candidates, key=lambda h: (not h.numbers_below(), h.start)))
    ranked = sorted(candidates, key=Header.rank)
    return _in_one_sheet([ranked[0], *filter(Header.numbers_below, ranked[1:])])


def given_header(layouts: list[Layout], names: list[str]) -> Header:
    """The user's names, over the first rows that are as wide. Whatever is above is skipped."""
    found = [header for layout in layouts if (header := _above_rows(layout, names))]
    if not found:
        raise InvalidError(
            f"columns: the file has no rows of {len(names)} values with numbers among them. "
            "Name every column, in order."
        )
    header = _in_one_sheet(sorted(found, key=lambda header: header.start))
    for cells in header.layout.head[: header.start]:
        own, given = list(map(loosely, _names(cells, header.layout))), list(map(loosely, names))
        if own != given and sorted(own) == sorted(given):
            raise InvalidError(f"columns: the file's own header has them in the order {own}.")
    return header


def _above_rows(layout: Layout, names: list[str]) -> Header | None:
    for index, cells in enumerate(layout.head):
        header = Header(layout, names, index, index)
        numbers = sum(map(is_number, cells))
        following, below = layout.first_row(index + 1) if numbers else (0, [])
        # A title may hold a number, and a block of settings nothing else.
        typical = 2 * numbers >= len(names) or numbers >= sum(map(is_number, below))
        continued = not following or any(map(is_number, below))
        if numbers and header.fits(cells) and typical and continued:
            return header
    return None


def _in_one_sheet(headers: list[Header]) -> Header:
    sheets = list(dict.fromkeys(header.layout.sheet for header in headers))
    if len(sheets) > 1:
        raise InvalidError(f"The sheets {sheets} each hold such a table. Choose one with `sheet`.")
    return headers[0]


def _candidates(layout: Layout, wanted: Wanted) -> Iterator[Header]:
    seen: list[list[str]] = []
    lines: list[list[str]] = []
    numeric_lines = 0  # in a row. A single one may belong to a block of settings.
    for index, cells in enumerate(layout.head):
        lines.append(names := _names(cells, layout, wanted))
        numbers = sum(map(is_number, names))
        numeric_lines = numeric_lines + 1 if 1 < numbers == len(names) else 0
        if numeric_lines > 1 and not wanted.conclusive and (seen or not wanted.every):
            return  # the rows have begun
        if seen and len(names) <= len(seen[-1]) and are_units(names):
            continue
        header = Header(layout, names, index, index + 1, layout.headings)
        if not numbers and any(names):
            header = _with_tiers(header, lines, wanted)
        plausible = wanted.conclusive or (
            sum(map(bool, header.names)) > 1 and (wanted.every or not numbers)
        )
        if plausible and header.names not in seen and not wanted.lacking(header.names):
            seen.append(header.names)
            yield _with_row_names(header)


def _with_tiers(header: Header, lines: list[list[str]], wanted: Wanted) -> Header:
    """Takes in the lines above that head groups of columns, or name the columns left unnamed."""
    if header.layout.delimiter == " ":
        return header  # Spaces show no empty cell.
    while header.top > max(0, header.start - _TIERS) and _heads(
        above := lines[header.top - 1], header.names
    ):
        upper_line, own_line = header.layout.head[header.top - 1 : header.top + 1]
        if is_comment(upper_line) and not is_comment(own_line) and all(header.names):
            break  # Its commas are those of prose.
        pairs = list(zip_longest(above, header.names, fillvalue=""))
        uppers = [upper for upper, _ in pairs]
        headings = list(accumulate(uppers, _own_or_left))
        names = [
            upper if upper and (not name or are_units([name])) else name for upper, name in pairs
        ]
        names = [
            f"{heading} {name}".strip() if name and names.count(name) > 1 else name
            for heading, name in zip(headings, names, strict=True)
        ]
        taller = replace(
            header, names=names, top=header.top - 1, headings=header.headings or headings
        )
        lacking = wanted.lacking(list(dict.fromkeys(header.names)))
        if (
            len(wanted.lacking(names)) > len(lacking)
            or taller.numbers_below() < header.numbers_below()
        ):
            break
        header = taller
    return header


def _heads(above: list[str], names: list[str]) -> bool:
    """It names a column that has no name, or has cells that span several.

    A title does neither, nor does a setting's name with its value.
    """
    pairs = list(zip_longest(above, names, fillvalue=""))
    fills = any(upper and not name for upper, name in pairs[1:])
    spans = any(upper in ("", left) for (left, _), (upper, _) in pairwise([("", ""), *pairs]))
    is_title = len(above) < 2 or (len(above) == 2 and bool(above[0]))
    return (fills or (spans and not is_title)) and not any(map(is_number, above))


def _with_row_names(header: Header) -> Header:
    """R writes a label before each row, and no name above those labels."""
    wider = replace(header, names=["", *header.names])
    rows = [cells for cells in header.layout.head[header.start :] if not is_blank(cells)]
    if len(rows) < 2 or header.layout.sheet is not None or is_label_name(header.names[0]):
        return header
    if all(map(header.fits, rows)) or any(len(cells) != len(wider.names) for cells in rows):
        return header
    labels = [cells[0].strip() for cells in rows]
    counted = labels == [str(number + 1) for number in range(len(rows))]
    # Between commas, a decimal comma adds a value too.
    unsplit = header.layout.delimiter != "," or any("." in "".join(cells) for cells in rows)
    distinct = len(set(labels)) == len(labels)
    named = header.layout.quotes_first_cells or not any(map(is_number, labels))
    return wider if distinct and (named or (counted and unsplit)) else header


def _names(cells: list[str], layout: Layout, wanted: Wanted | None = None) -> list[str]:
    names = list(map(as_text, cells))
    while names and not names[-1]:
        names.pop()
    if len(names) > limits.FILE_COLUMNS:
        return []
    if (
        names
        and layout.delimiter
        and names[0] not in (wanted.every + wanted.some if wanted else [])
    ):
        first = names[0].lstrip(_COMMENT_MARKS).strip()
        names = [first, *names[1:]] if first or layout.delimiter != " " else names[1:]
    return names


def _why_none(layouts: list[Layout], wanted: Wanted) -> str:
    lines = [
        Header(layout, names, index, index + 1)
        for layout in layouts
        for index, cells in enumerate(layout.head[:20])
        if any(names := _names(cells, layout, wanted))
    ]

    def distance(line: Header) -> tuple[int, bool, int]:
        return len(wanted.lacking(line.names)), len(line.names) < 2, -line.numbers_below()

    closest = min(lines, key=distance).names if lines else []
    lacking = ", ".join(wanted.lacking(closest)) or "each input and output"
    return (
        f"The table needs a header line that has a column for {lacking}. The closest line has "
        f"{str(closest)[:500]}." + (log_advice(layouts) or " If there is none, give `columns`.")
    )


def log_advice(layouts: list[Layout]) -> str:
    """Nothing, unless the file sets values on many lines, as a solver's log does."""
    lines = [at for at, cells in enumerate(layouts[0].head, 1) if _SETTING.search(" ".join(cells))]
    if len(lines) < 3:
        return ""
    return (
        f" This seems to be a log: line {lines[0]} and others give values as name=value. Put each "
        "run's inputs and results side by side in one row of a table, or let `limen run` call "
        "the solver and collect them."
    )


def _own_or_left(left: str, own: str) -> str:
    """A merged cell has its text in its first column alone."""
    return own or left
