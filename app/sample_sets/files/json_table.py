"""JSON tables: an array of records, a record on each line, or an object of columns.

Records are decoded one at a time, and kept as packed text.
"""

import json
import marshal
import re
from collections.abc import Iterator
from typing import Any

from limen_app import limits, sizes
from limen_app.errors import InvalidError
from limen_app.sample_sets.files.cells import SEPARATOR
from limen_app.sample_sets.files.layout import Layout, Record
from limen_app.sample_sets.points import quoted

# A comment or a code fence above it is refused by name.
START = re.compile(rb'\s*+((//|```).*+\s*+){0,20}+(\[\s*+[\[{\]]|\{\s*+["}])')
_SHAPES = 'A JSON table is an array of records, [{"a": 1, "f": 2}], or an object of columns.'
_BLOCK = 1_000  # rows
_SPACE = re.compile(r"\s*")


def json_layout(content: bytes) -> Layout:
    header: dict[str, None] = {}
    groups: dict[str, str] = {}
    rows: list[bytes] = []
    try:
        for nested in _records(content.decode()):
            record = _flat(nested)
            groups = groups or _groups(nested)
            header |= dict.fromkeys(record)
            if len(header) > limits.FILE_COLUMNS:
                raise _too_wide()
            rows.append(
                SEPARATOR.join(map(_cell, map(record.get, header))).encode(errors="replace")
            )
            sizes.check_rows(len(rows))
            sizes.check_values(len(rows) * len(header))
    except (ValueError, RecursionError) as error:
        raise InvalidError(
            f"The file is not JSON: {error}. JSON allows no comment, no code fence, and no comma "
            "after the last item."
        ) from error

    def records(_: int) -> Iterator[Record]:
        for number, row in enumerate(rows, 1):
            cells = row.decode().split(SEPARATOR)
            # A record has no cells for the names that came after it.
            yield number, cells + [""] * (len(header) - len(cells))

    headings = [groups.get(name, "") for name in header]
    return Layout([list(header)], records, unit="record", headings=headings)


class _Scanner:
    """A place in a JSON text."""

    def __init__(self, text: str) -> None:
        self._text, self._decoder = text, json.JSONDecoder(object_pairs_hook=_unique)
        self._move_to(0)

    def _move_to(self, at: int) -> None:
        space = _SPACE.match(self._text, at)
        self._at = space.end() if space else at

    @property
    def finished(self) -> bool:
        return self._at == len(self._text)

    def skips(self, mark: str) -> bool:
        if found := self._text.startswith(mark, self._at):
            self._move_to(self._at + 1)
        return found

    def value(self) -> Any:
        value, end = self._decoder.raw_decode(self._text, self._at)
        self._move_to(end)
        return value

    def remaining_values(self) -> Iterator[Any]:
        while not self.finished:
            yield self.value()

    def expect(self, mark: str) -> None:
        if not self.skips(mark):
            raise self.fault(f"Expecting {mark!r} delimiter")

    def fault(self, cause: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(cause, self._text, self._at)

    def each(self, end: str) -> Iterator[None]:
        """Stops at each item of the array or object that has just opened."""
        if not self.skips(end):
            yield
            while not self.skips(end):
                self.expect(",")
                yield


def _records(text: str) -> Iterator[Any]:
    scanner = _Scanner(text)
    if scanner.skips("["):
        yield from (scanner.value() for _ in scanner.each("]"))
        if not scanner.finished:
            raise scanner.fault("Extra data")
    elif (columns := _columns(scanner)) and scanner.finished:
        yield from _across(columns)
    else:
        yield from _Scanner(text).remaining_values()


def _columns(scanner: _Scanner) -> dict[str, list[bytes]]:
    """The arrays of the object that comes next, in marshalled blocks, which are far smaller."""
    members, lengths = [], {}
    index: list[str] = []
    scanner.expect("{")
    for _ in scanner.each("}"):
        if not isinstance(name := scanner.value(), str):
            raise scanner.fault("Expecting property name")
        scanner.expect(":")
        blocks = None
        values = scanner.value()
        # Pandas keys each value by its row's number.
        if isinstance(values, dict) and values and all(map(str.isdigit, values)):
            index = index or list(values)
            if values.keys() != set(index):
                raise InvalidError(f"The JSON column {name[:200]!r} has other rows than the first.")
            values = [values[key] for key in index]
        if isinstance(values, list):
            sizes.check_rows(len(values))
            starts, lengths[name] = range(0, len(values), _BLOCK), len(values)
            blocks = [marshal.dumps(values[start : start + _BLOCK]) for start in starts]
        members.append((name, blocks))
        if len(members) > limits.FIELDS_VALUES:
            raise _too_wide()
    if scanner.finished and len(set(lengths.values())) > 1:
        raise InvalidError(f"The JSON columns differ in length: {str(lengths)[:500]}.")
    return {name: blocks for name, blocks in _unique(members).items() if blocks is not None}


def _across(columns: dict[str, list[bytes]]) -> Iterator[dict[str, Any]]:
    for blocks in zip(*columns.values(), strict=True):
        for row in zip(*map(marshal.loads, blocks), strict=True):
            yield dict(zip(columns, row, strict=True))


def _too_wide() -> InvalidError:
    return InvalidError(f"A table may have at most {limits.FILE_COLUMNS:,} columns.")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        raise InvalidError(f"A JSON object has a name twice, among {str(names)[:200]}.")
    return record


def _flat(record: Any) -> dict[str, Any]:
    """A record may group its values, as in {"x": {"a": 1}, "y": {"f": 2}}."""
    if not isinstance(record, dict):
        raise InvalidError(f"{_SHAPES} This one holds {quoted(record)}.")
    groups = (value if isinstance(value, dict) else {key: value} for key, value in record.items())
    return _unique([pair for group in groups for pair in group.items()])


def _groups(record: dict[str, Any]) -> dict[str, str]:
    return {name: key for key, value in record.items() if isinstance(value, dict) for name in value}


def _cell(value: Any) -> str:
    if type(value) in (float, int):
        return repr(value)
    if isinstance(value, str):
        return value.replace(SEPARATOR, "\N{REPLACEMENT CHARACTER}")
    return "" if value is None else json.dumps(value)
