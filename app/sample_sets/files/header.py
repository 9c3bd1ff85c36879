"""Finds the line that names a file's columns, and the delimiter or sheet that shows it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from app import limits
from app.errors import InvalidError
from app.sample_sets.files.layout import Layout, as_text, is_blank
from app.sample_sets.files.numerals import is_number
from app.sample_sets.files.units import are_units

_COMMENT_MARKS = "#%"


@dataclass(frozen=True)
class Wanted:
    """A header has each of `every`, and one of `some`."""

    every: list[str] = field(default_factory=list)
    some: list[str] = field(default_factory=list)
    # If false, these are too few to tell the header from a title that mentions them.
    conclusive: bool = False

    def lacking(self, names: list[str]) -> list[str]:
        found = positions(names, self.every + self.some)
        absent = [repr(name) for name in self.every if name not in found]
        if self.some and not found.keys() & self.some:
            absent.append(f"an output, such as {self.some[0]!r}")
        return absent


@dataclass(frozen=True)
class Header:
    layout: Layout
    names: list[str]
    start: int  # the index of the line after it

    def fits(self, cells: list[str]) -> bool:
        """Delimiters at the ends of lines may differ. Anything else could shift the columns."""
        # A sheet stores no empty cells at the end of a row.
        complete = len(cells) >= len(self.names) or self.layout.sheet is not None
        return complete and is_blank(cells[len(self.names) :])

    def numbers_below(self) -> int:
        """How many numbers the first row has, if it lines up with the names."""
        _, cells = self.layout.first_row(self.start)
        return sum(map(is_number, cells)) if self.fits(cells) else 0

    def rank(self) -> tuple[int, int, int]:
        """The widest table, then the first, then the last of the comments above its rows."""
        return -self.numbers_below(), self.layout.first_row(self.start)[0], -self.start


def find_header(layouts: list[Layout], wanted: Wanted) -> Header:
    candidates = [header for layout in layouts for header in _candidates(layout, wanted)]
    if not candidates:
        raise InvalidError(_why_none(layouts, wanted))
    if wanted.conclusive:
        return _in_one_sheet(sorted(candidates, key=lambda header: header.start))
    ranked = sorted(candidates, key=Header.rank)
    return _in_one_sheet([ranked[0], *filter(Header.numbers_below, ranked[1:])])


def given_header(layouts: list[Layout], names: list[str]) -> Header:
    """For a file that has no header line."""
    headers = [Header(layout, names, 0) for layout in layouts]
    if fitting := [header for header in headers if header.numbers_below()]:
        return _in_one_sheet(fitting)
    raise InvalidError(
        f"columns: the file's first row does not hold {len(names)} values with a number among "
        "them. Give `columns` only for a file with no header, and name every column."
    )


def positions(header: list[str], names: list[str]) -> dict[str, int]:
    """Each name's column. Letter case counts only where it tells names apart."""
    found = {}
    for name in names:
        matches = [at for at, cell in enumerate(header) if cell == name] or [
            at
            for at, cell in enumerate(header)
            if cell.casefold() == name.casefold() and cell not in names
        ]
        if len(matches) > 1:
            raise InvalidError(f"The header has {len(matches)} columns named {name!r}.")
        if matches:
            found[name] = matches[0]
    return found


def _in_one_sheet(headers: list[Header]) -> Header:
    sheets = list(dict.fromkeys(header.layout.sheet for header in headers))
    if len(sheets) > 1:
        raise InvalidError(f"The sheets {sheets} each hold such a table. Choose one with `sheet`.")
    return headers[0]


def _candidates(layout: Layout, wanted: Wanted) -> Iterator[Header]:
    seen: list[list[str]] = []
    for index, cells in enumerate(layout.head):
        names = _names(cells, layout, wanted)
        numbers = sum(map(is_number, names))
        if numbers > 1 and numbers == len(names) and not wanted.conclusive:
            return  # the rows have begun
        if seen and len(names) <= len(seen[-1]) and are_units(names):
            continue
        plausible = wanted.conclusive or (
            sum(map(bool, names)) > 1 and (wanted.every or not numbers)
        )
        if plausible and names not in seen and not wanted.lacking(names):
            seen.append(names)
            yield Header(layout, names, index + 1)


def _names(cells: list[str], layout: Layout, wanted: Wanted) -> list[str]:
    names = [" ".join(cell.split()) if "\n" in cell else as_text(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    if len(names) > limits.FILE_COLUMNS:
        return []
    if names and layout.delimiter and names[0] not in wanted.every + wanted.some:
        first = names[0].lstrip(_COMMENT_MARKS).strip()
        names = [first, *names[1:]] if first or layout.delimiter != " " else names[1:]
    return names


def _why_none(layouts: list[Layout], wanted: Wanted) -> str:
    lines = [_names(cells, layout, wanted) for layout in layouts for cells in layout.head[:20]]
    closest = min(filter(any, lines), key=lambda names: len(wanted.lacking(names)), default=[])
    lacking = ", ".join(wanted.lacking(closest)) or "each input and output"
    return (
        f"The table needs a header line, in UTF-8, that has a column for {lacking}. "
        f"The closest line has {str(closest)[:500]}. If there is none, give `columns`."
    )
