"""Points, from requests to checked matrices."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from limen_app import limits, sizes
from limen_app.errors import InvalidError, TooLargeError
from limen_app.packed_rows import PackedRows
from limen_app.sample_sets.columns import OutputColumn
from limen_app.schemas import QueryPoint
from limen_app.storage.schema import Document
from limen_core.arrays import Array, Mask
from limen_core.problem.space import Input, Space

Points = list[Any] | PackedRows
# Names a row in a message, given its index.
RowLabel = Callable[[int], str]

_POINTS_AT_ONCE = 10_000
_ON_A_LEVEL = 1e-5  # of a value, which a file may give to six digits


def rows_of(field: str) -> RowLabel:
    return lambda index: f"Row {index + 1} ({field}[{index}])"


def to_matrix(points: Points, names: list[str], label: RowLabel, gaps: bool = False) -> Array:
    """One row for each point. With `gaps`, a null or an absent name becomes NaN."""
    return _in_blocks(points, len(names), label, partial(_numbers, names=names, gaps=gaps))


def to_y(points: Points, names: list[str], computed: Collection[str], label: RowLabel) -> Array:
    """Results, with gaps. An array may leave out the outputs that are `computed`."""
    first: object = next(iter(points), {})
    given = [name for name in names if name not in computed]
    if isinstance(first, dict) or (len(first) if isinstance(first, list) else 1) != len(given):
        given = names
    y = to_matrix(points, given, label, gaps=True)
    for j, name in enumerate(names):
        if name not in given:
            y = np.insert(y, j, np.nan, axis=1)
    return y


def to_x(points: Points, space: Space, label: RowLabel) -> Array:
    """Like `to_matrix`, with each category replaced by its index."""
    names = space.names
    categorical = [(j, item) for j, item in enumerate(space.inputs) if item.categories]
    if not categorical:
        return to_matrix(points, names, label)

    def convert(block: list[Any], label: RowLabel) -> Array:
        block = [list(_in_order(point, names, label, i, False)) for i, point in enumerate(block)]
        for j, item in categorical:
            indices = category_indices([point[j] for point in block], item, label)
            for point, index in zip(block, indices, strict=True):
                point[j] = index
        return _numbers(block, label, names, False)

    return _in_blocks(points, len(names), label, convert)


def _in_blocks(
    points: Points, width: int, label: RowLabel, convert: Callable[[list[Any], RowLabel], Array]
) -> Array:
    """A block at a time, because putting points in order copies them."""
    sizes.check_rows(count := len(points))
    sizes.check_values(count * width)
    matrix, remaining = np.empty((count, width)), iter(points)
    for start in range(0, count, _POINTS_AT_ONCE):
        block = list(islice(remaining, _POINTS_AT_ONCE))
        matrix[start : start + len(block)] = convert(block, partial(_shifted, label, start))
    return matrix


def _shifted(label: RowLabel, start: int, index: int) -> str:
    return label(start + index)


def _numbers(points: list[Any], label: RowLabel, names: list[str], gaps: bool) -> Array:
    if not (set(map(type, points)) <= {list} and set(map(len, points)) <= {len(names)}):
        points = [_in_order(point, names, label, index, gaps) for index, point in enumerate(points)]
    allowed = {int, float, type(None)} if gaps else {int, float}
    with suppress(OverflowError):
        if set(map(type, chain.from_iterable(points))) <= allowed:
            values = np.fromiter(chain.from_iterable(points), float, len(points) * len(names))
            return values.reshape(len(points), len(names))
    index, name, value = next(
        (index, name, value)
        for index, point in enumerate(points)
        for name, value in zip(names, point, strict=True)
        if type(value) not in allowed or (type(value) is int and abs(value) > limits.MAGNITUDE)
    )
    cause = "is too large" if type(value) is int else "is not a number"
    raise InvalidError(f"{label(index)}, column {name!r}: {quoted(value)} {cause}.")


def quoted(value: Any) -> str:
    """The start of a value as JSON, for a message. The value may be most of a large body."""
    return "".join(islice(json.JSONEncoder().iterencode(value), 40))[:40]


def category_indices(values: list[Any], item: Input, label: RowLabel) -> list[int]:
    for index, value in enumerate(values):
        if value not in item.categories:
            place, known = f"{label(index)}, column {item.name!r}", _listed(list(item.categories))
            raise InvalidError(f"{place}: {quoted(value)} is not one of {known}.")
    return list(map(item.categories.index, values))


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
    fractional = (x != np.floor(x)) & [item.whole for item in space.inputs]
    _refuse(fractional, x, space.names, label, ["is not a whole number"] * x.shape[1])
    if any(listed := [bool(item.values) for item in space.inputs]):
        off = (np.abs(space.clip(x) - x) > _ON_A_LEVEL * (np.abs(x) + 1e-9 * space.widths)) & listed
        _refuse(off, x, space.names, label, list(map(_not_a_level, space.inputs)))


def _not_a_level(item: Input) -> str:
    shown = [f"{value:g}" for value in item.values[:12]] + ["…"] * (len(item.values) > 12)
    return f"is not one of {', '.join(shown)}"


def check_results(y: Array, names: list[str], label: RowLabel) -> None:
    cause = f"is larger than the limit of {limits.MAGNITUDE:g}"
    _refuse(np.abs(y) > limits.MAGNITUDE, y, names, label, [cause] * len(names))


def check_declared(y: Array, outputs: list[Document], label: RowLabel) -> None:
    columns = [OutputColumn.model_validate(output) for output in outputs]
    wrong, causes = zip(*map(OutputColumn.contradicts, columns, y.T), strict=True)
    _refuse(np.transpose(wrong), y, [column.name for column in columns], label, list(causes))


def check_noise(noise_sd: Array, names: list[str], label: RowLabel) -> None:
    check_results(noise_sd, names, label)
    _refuse(noise_sd < 0, noise_sd, names, label, ["is a negative noise_sd"] * len(names))


def to_predict(points: Points | Array, space: Space, outputs: int) -> tuple[Array, Mask]:
    """Points at which to predict, and which of them lie outside the bounds or are forbidden."""
    label = rows_of("x")
    if isinstance(points, np.ndarray):
        x = _from_array(points, space, label)
    elif isinstance(next(iter(points), None), QueryPoint):
        x = to_x([_split(text, space) for text in points], space, label)
    else:
        x = to_x(with_last_level(points, space), space, label)
    if len(x) * outputs > limits.PREDICTED_VALUES:
        raise TooLargeError(f"Points times outputs may be at most {limits.PREDICTED_VALUES:,}.")
    # Within the bounds, a value is finite, positive where it must be, and not too far.
    if (beyond := space.excludes(x)).any():
        check_predictable(x, space, label)
    return x, beyond


def with_last_level(points: Points, space: Space) -> Points:
    """A point that is given by name may leave out the fidelity."""
    if not (last := {item.name: item.categories[-1] for item in space.inputs if item.costs}):
        return points
    return [last | point if isinstance(point, dict) else point for point in points]


def _from_array(array: Array, space: Space, label: RowLabel) -> Array:
    """A category goes by its index."""
    if array.dtype.kind not in "fiu" or array.shape[1:] != (len(space.inputs),):
        raise InvalidError(
            f"The array must hold numbers, with a column for each of {_listed(space.names)}. "
            f"This one has the shape {array.shape} and the type {str(array.dtype)[:40]}."
        )
    sizes.check_rows(len(array))
    sizes.check_values(array.size)
    x = array.astype(float, order="C", copy=False)
    if any(categorical := [bool(item.categories) for item in space.inputs]):
        unknown = (space.outside(x, 0) | (x != np.floor(x))) & categorical
        _refuse(unknown, x, space.names, label, ["is no category's index"] * x.shape[1])
    return x


def check_predictable(x: Array, space: Space, label: RowLabel) -> None:
    _check_finite(x, space, label)
    unloggable = (x <= 0) & [item.logarithmic for item in space.inputs]
    _refuse(unloggable, x, space.names, label, ["is not positive, on a log scale"] * x.shape[1])
    cause = f"is over {limits.EXTRAPOLATION:g} ranges outside its bounds"
    _refuse(space.outside(x, limits.EXTRAPOLATION), x, space.names, label, [cause] * x.shape[1])


def _split(text: str, space: Space) -> list[float | str]:
    cells = text.split(",")
    return [*map(from_text, cells, space.inputs), *cells[len(space.inputs) :]]


def from_text(text: str, item: Input) -> float | str:
    """What is not a number stays text, for the checks to name."""
    if not item.categories:
        # An unescaped + in a query arrives as a space, as in 1e+5.
        with suppress(ValueError):
            return float(text.strip().lower().replace("e ", "e+").replace("_", "?"))
    return text


def _check_finite(x: Array, space: Space, label: RowLabel) -> None:
    _refuse(~np.isfinite(x), x, space.names, label, ["is not a finite number"] * x.shape[1])


def _refuse(bad: Mask, values: Array, names: list[str], label: RowLabel, causes: list[str]) -> None:
    if bad.any():
        row, column = divmod(int(bad.argmax()), len(names))
        place, value = f"{label(row)}, column {names[column]!r}", values[row, column]
        raise InvalidError(f"{place}: {value:.12g} {causes[column]}.")


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
