"""Long JSON arrays of points, parsed a block at a time.

Parsed whole, a body of small numbers takes ten times its size.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from limen_app.errors import InvalidError

_ROWS = 1_000  # in a block
_TEXT = rb'"(?:[^"\\]++|\\.)*+"'
_WORD = rb'[^\[\]{}",\s]++'
# A point holds no array or object, so a regular expression can find its end.
_POINT = rb'\s*+(?:[\[{](?:[^\[\]{}"]++|%s)*+[\]}]|%s|%s)\s*+' % (_TEXT, _TEXT, _WORD)
_BLOCK = re.compile(rb"(?:%s,){%d}+" % (_POINT, _ROWS))
_LAST_BLOCK = re.compile(rb"(?:%s,)*+%s\]" % (_POINT, _POINT))
# A quotation mark inside a string has a backslash before it, so this cannot match in a valid one.
_START = re.compile(rb'[{,]\s*+"(x|y|noise_sd)"\s*+:\s*+\[')


@dataclass(frozen=True)
class PackedRows:
    """The items of one array, which are parsed as they are iterated."""

    content: bytes
    edges: list[int]  # each block starts at one, and ends just before the next
    parse: Callable[[bytes], Any]

    def _block(self, index: int) -> list[Any]:
        start, end = self.edges[index : index + 2]
        try:
            items: list[Any] = self.parse(b"[%s]" % self.content[start : end - 1])
        except InvalidError:
            self.parse(self.content)  # names the place in the whole document
            raise
        return items

    def __len__(self) -> int:
        full = len(self.edges) - 2
        return full * _ROWS + len(self._block(full))

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(map(self._block, range(len(self.edges) - 1)))


def take_rows(content: bytes, parse: Callable[[bytes], Any]) -> tuple[bytes, dict[str, PackedRows]]:
    """The document with its arrays of points left empty, and those arrays by name."""
    rest, found, at = [], {}, 0
    while start := _START.search(content, at):
        edges = [start.end()]
        while block := _BLOCK.match(content, edges[-1]):
            edges.append(block.end())
        name, last = start[1].decode(), _LAST_BLOCK.match(content, edges[-1])
        if name in found:
            return content, {}
        if last is None:
            break
        rest += [content[at : start.end()], b"]"]
        found[name], at = PackedRows(content, [*edges, last.end()], parse), last.end()
    return b"".join([*rest, content[at:]]), found
