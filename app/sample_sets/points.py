"""Points from requests to checked matrices, and between matrices and stored rows."""

import json
from collections.abc import Callable, Sequence
from itertools import chain
from math import isnan
from typing import Any

import numpy as np

from app import limits
from app.errors import InvalidError
from core.arrays import Array, Mask
from core.space import Space

# Names a row in a message, given its index.
RowLabel = Callable[[int], str]

_STORED = np.dtype("<f8")


def rows_of(field: str) -> RowLabel:
    return lambda index: f"Row {index + 1} ({field}[{index}])"


def to_matrix(points: list[Any], names: list[str], label: RowLabel, gaps: bool = False) -> Array:
    """One row for each point. With `gaps`, a null or an absent name becomes NaN."""
    if len(points) > limits.ROWS_PER_REQUEST:
        raise InvalidError(f"A request may hold at most {limits.ROWS_PER_REQUEST:,} rows.")
    if not (set(map(type, points)) <= {list} and set(map(len, points)) <= {len(names)}):
        points = [_in_order(point, names, label, index, gaps) for index, point in enumerate(points)]
    allowed = {int, float, type(None)} if gaps else {int, float}
    try:
        if set(map(type, chain.from_iterable(points))) <= allowed:
            return np.array(points, dtype=float).reshape(len(points), len(names))
    except OverflowError:
        pass
    index, name, value = next(
        (index, name, value)
        for index, point in enumerate(points)
        for name, value in zip(names, point, strict=True)
        if type(value) not in allowed or (type(value) is int and abs(value) > limits.MAGNITUDE)
    )
    cause = "is too large" if type(value) is int else "is not a number"
    raise InvalidError(f"{label(index)}, column {name!r}: {json.dumps(value)[:40]} {cause}.")


def _in_order(point: Any, names: list[str], label: RowLabel, index: int, gaps: bool) -> list[Any]:
    if isinstance(point, dict):
        if unknown := point.keys() - names:
            cause = f"there is no column {min(unknown)[:200]!r}. The columns are {_listed(names)}"
        elif not gaps and len(point) < len(names):
            cause = f"there is no value for {_listed([n for n in names if n not in point])}"
        else:
            return [point.get(name) for name in names]
    elif len(values := point if isinstance(point, list) else [point]) == len(names):
        return values
    else:
        cause = f"expected {len(names)} values ({_listed(names)}), but got {len(values)}"
    raise InvalidError(f"{label(index)}: {cause}.")


def check_samples(x: Array, space: Space, label: RowLabel) -> None:
    _check_finite(x, space, label)
    bounds = [f"is outside its bounds [{item.lower:g}, {item.upper:g}]" for item in space.inputs]
    _refuse(space.outside(x), x, space.names, label, bounds)


def check_results(y: Array, names: list[str], label: RowLabel) -> None:
    cause = f"is larger than the limit of {limits.MAGNITUDE:g}"
    _refuse(np.abs(y) > limits.MAGNITUDE, y, names, label, [cause] * len(names))


def to_predict(points: list[Any], space: Space, outputs: int) -> Array:
    """Points at which to predict, which may lie outside the bounds."""
    if len(points) * outputs > limits.PREDICTED_VALUES:
        raise InvalidError(f"Points times outputs may be at most {limits.PREDICTED_VALUES:,}.")
    label = rows_of("x")
    x = to_matrix(points, space.names, label)
    _check_finite(x, space, label)
    cause = f"is over {limits.EXTRAPOLATION:g} ranges outside its bounds"
    _refuse(space.outside(x, limits.EXTRAPOLATION), x, space.names, label, [cause] * x.shape[1])
    return x


def _check_finite(x: Array, space: Space, label: RowLabel) -> None:
    _refuse(~np.isfinite(x), x, space.names, label, ["is not a finite number"] * x.shape[1])


def _refuse(bad: Mask, values: Array, names: list[str], label: RowLabel, causes: list[str]) -> None:
    if bad.any():
        row, column = divmod(int(bad.argmax()), len(names))
        place, value = f"{label(row)}, column {names[column]!r}", values[row, column]
        raise InvalidError(f"{place}: {value:.12g} {causes[column]}.")


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))


def encode(matrix: Array) -> list[bytes]:
    content, width = matrix.astype(_STORED).tobytes(), matrix.shape[1] * _STORED.itemsize
    return [content[start : start + width] for start in range(0, len(content), width)]


def decode(rows: Sequence[bytes], columns: int) -> Array:
    return np.frombuffer(b"".join(rows), _STORED).reshape(len(rows), columns).astype(float)


def by_name(row: bytes, names: list[str]) -> dict[str, Any]:
    values = np.frombuffer(row, _STORED).tolist()
    return {n: None if isnan(value) else value for n, value in zip(names, values, strict=True)}
