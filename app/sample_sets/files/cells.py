"""A table's text, packed: as Python strings, its cells would take ten times the file's size."""

from collections.abc import Iterable, Iterator
from itertools import chain, compress

SEPARATOR = "\0"  # no file that is read may hold one


class Column:
    """One column's cells, in blocks of consecutive rows."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []

    def extend(self, cells: list[str] | tuple[str, ...]) -> None:
        self._blocks.append(SEPARATOR.join(cells).encode())

    def texts(self) -> Iterator[str]:
        """Each block, with `SEPARATOR` between its cells."""
        return map(bytes.decode, self._blocks)

    def holds(self, text: str) -> bool:
        """Whether it is part of any cell."""
        return any(text.encode() in block for block in self._blocks)

    def last(self, count: int) -> list[str]:
        """No more than a block's worth."""
        cells = SEPARATOR.join(map(bytes.decode, self._blocks[-2:])).rsplit(SEPARATOR, count)
        return cells[max(0, len(cells) - count) :]

    def distinct(self, most: int) -> set[str] | None:
        """Its different cells, unless there are more than `most`."""
        found: set[str] = set()
        for text in self.texts():
            found.update(text.split(SEPARATOR))
            if len(found) > most:
                return None
        return found

    def only(self, kept: Iterable[bool]) -> "Column":
        column, flags = Column(), iter(kept)
        for text in self.texts():
            if cells := list(compress(text.split(SEPARATOR), flags)):
                column.extend(cells)
        return column

    def isascii(self) -> bool:
        return all(map(bytes.isascii, self._blocks))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(text.split(SEPARATOR) for text in self.texts())
