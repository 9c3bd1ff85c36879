"""Matrices to stored rows, and either back to values as users write them."""

from collections.abc import Sequence
from math import isnan
from typing import Any, cast

import numpy as np

from limen_core.arrays import Array
from limen_core.problem.space import Input, Space

_STORED = np.dtype("<f8")
_MISSING = np.array(np.nan, _STORED).tobytes()


def to_bytes(matrix: Array) -> bytes:
    return matrix.astype(_STORED, copy=False).tobytes()


def encode(matrix: Array) -> list[bytes]:
    row = np.dtype((np.void, matrix.shape[1] * _STORED.itemsize))
    return cast(list[bytes], np.frombuffer(to_bytes(matrix), row).tolist())


def decode(rows: Sequence[bytes], columns: int) -> Array:
    if len(joined := b"".join(rows)) < len(rows) * columns * _STORED.itemsize:
        joined = b"".join(padded(row, columns) for row in rows)
    return np.frombuffer(joined, _STORED).reshape(len(rows), columns).astype(float)


def padded(row: bytes, columns: int) -> bytes:
    """A row that was stored before an output was added has no result for it."""
    return row + _MISSING * (columns - len(row) // _STORED.itemsize)


def shown(item: Input, value: float) -> float | int | str:
    """A value as users write it."""
    if item.categories:
        return item.categories[int(value)]
    return int(value) if item.whole and value % 1 == 0 else value


def coordinates(row: bytes, space: Space) -> dict[str, float | int | str]:
    values = np.frombuffer(row, _STORED).tolist()
    return {item.name: shown(item, v) for item, v in zip(space.inputs, values, strict=True)}


def to_points(x: Array, space: Space) -> list[list[Any]]:
    """The inverse of `points.to_x`."""
    if not any(item.whole for item in space.inputs):
        return list(x.tolist())
    return [list(map(shown, space.inputs, row)) for row in x.tolist()]


def by_name(row: bytes, names: list[str]) -> dict[str, Any]:
    values = np.frombuffer(padded(row, len(names)), _STORED).tolist()
    return {n: None if isnan(value) else value for n, value in zip(names, values, strict=True)}
