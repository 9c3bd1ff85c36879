"""A sample set's rows as arrays, inside the caller's transaction."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Insert,
    Integer,
    LargeBinary,
    Text,
    bindparam,
    cast,
    func,
    insert,
    literal_column,
    select,
)
from sqlalchemy.orm import Session

from limen_app.sample_sets import bounds, codec
from limen_app.sample_sets.tables import Sample, SampleSet
from limen_core.arrays import Array, Indices, Mask

AT_ONCE = 10_000  # rows to fetch
_FEW = 100  # rows, which are read in no time


@dataclass(frozen=True)
class Rows:
    numbers: Indices
    x: Array
    y: Array
    noise_sd: Array  # shaped like y, with NaN where none is declared
    placeholders: Array | None = None  # those declared, shaped like y. They are NaN in y itself.

    @property
    def given(self) -> Array:
        """The results as they were stored."""
        return self.y if self.placeholders is None else np.fmax(self.y, self.placeholders)

    def failed(self, columns: list[int]) -> Array:
        """The x of the rows that have a declared placeholder in any of these columns."""
        return self.x[(np.isnan(self.y) & ~np.isnan(self.given))[:, columns].any(axis=1)]

    def take(self, kept: Mask) -> "Rows":
        return replace(self, **{k: c[kept] for k, c in vars(self).items() if c is not None})

    def distinct_points(self, column: int) -> int:
        """Among the rows that have a result in this column."""
        return len({point.tobytes() for point in self.x[~np.isnan(self.y[:, column])] + 0.0})


def append(session: Session, sample_set: SampleSet, x: Array, y: Array, noise_sd: Array) -> int:
    """Returns the first new row's number. The caller holds the set's lock."""
    first, count = sample_set.row_count + 1, len(x)
    values: dict[str, object] = {"set_id": sample_set.id, "first": first, "count": count}
    for name, matrix in {"xs": x, "ys": y, "noise_sds": noise_sd}.items():
        unstated = matrix is noise_sd and np.isnan(matrix).all()
        values[name] = None if unstated else codec.to_bytes(matrix)
        values[f"{name}_width"] = 8 * matrix.shape[1]
    session.connection().execute(_insertion(), values)
    sample_set.row_count += count
    if sample_set.excluded_count and sample_set.row_count <= _FEW:
        fit_bounds(session, sample_set)  # which exclusions may have left too few rows to do
    elif (inputs := bounds.widened(sample_set.inputs, x)) != sample_set.inputs:
        sample_set.inputs = inputs
    return first


def fit_bounds(session: Session, sample_set: SampleSet) -> None:
    """Has the inferred bounds follow the rows that count. The caller holds the set's lock."""
    if any(column.get("inferred") for column in sample_set.inputs):
        sample_set.inputs = bounds.fitted(sample_set.inputs, load_current(session, sample_set).x)


@cache
def _insertion() -> Insert:
    """The database cuts whole matrices into rows, several times faster than it takes each."""
    places = select(literal_column("0", Integer).label("at")).cte(recursive=True, nesting=True)
    places = places.union_all(select(places.c.at + 1).where(places.c.at + 1 < bindparam("count")))

    def part_of(name: str) -> ColumnElement[bytes]:
        width = bindparam(f"{name}_width", type_=Integer)
        return func.substr(
            cast(bindparam(name, type_=LargeBinary), LargeBinary), places.c.at * width + 1, width
        )

    keys = bindparam("set_id", type_=Text), places.c.at + bindparam("first")
    rows = select(*keys, *map(part_of, ["xs", "ys", "noise_sds"]))
    return insert(Sample).from_select(["sample_set_id", "row", "x", "y", "noise_sd"], rows)


def excluded_numbers(session: Session, sample_set: SampleSet) -> list[int]:
    query = select(Sample.row).where(Sample.sample_set_id == sample_set.id, Sample.excluded)
    return list(session.scalars(query.order_by(Sample.row))) if sample_set.excluded_count else []


def load(session: Session, sample_set: SampleSet, last_row: int, excluded: list[int]) -> Rows:
    """The set as it was when it had `last_row` rows and these exclusions."""
    query = select(Sample.x, Sample.y, Sample.noise_sd).where(
        Sample.sample_set_id == sample_set.id, Sample.row <= last_row
    )
    query = query.order_by(Sample.row)
    if last_row > AT_ONCE:  # on PostgreSQL, fetching in parts costs more round trips
        query = query.execution_options(yield_per=AT_ONCE)
    kept = np.ones(last_row, dtype=bool)
    kept[np.array(excluded, dtype=int) - 1] = False
    usual = np.array([[output["noise_sd"] for output in sample_set.outputs]], dtype=float)
    (unstated,) = codec.encode(usual)
    widths = len(sample_set.inputs), usual.size, usual.size
    x, y, noise_sd = (np.empty((kept.sum(), width)) for width in widths)
    read = filled = 0
    for found in session.connection().execute(query).partitions(AT_ONCE):
        block = list(compress(found, kept[read : read + len(found)].tolist()))
        into = slice(filled, filled + len(block))
        x[into] = codec.decode([row[0] for row in block], x.shape[1])
        given = codec.decode([row[1] for row in block], y.shape[1])
        y[into] = sample_set.with_formulas(x[into], given)
        stated = codec.decode([row[2] or unstated for row in block], y.shape[1])
        noise_sd[into] = np.where(np.isnan(stated), usual, stated)
        read, filled = read + len(found), into.stop
    # A set that is deleted meanwhile has fewer rows than it had.
    seen = Rows(np.flatnonzero(kept)[:filled] + 1, x[:filled], y[:filled], noise_sd[:filled])
    return apart_from_placeholders(seen, sample_set)


def apart_from_placeholders(seen: Rows, sample_set: SampleSet) -> Rows:
    placeholders = [output.get("placeholders") or [] for output in sample_set.outputs]
    if not any(placeholders):
        return seen
    void = np.column_stack(list(map(np.isin, seen.y.T, placeholders)))
    y, rest = np.where(void, np.nan, seen.y), np.where(void, seen.y, np.nan)
    return replace(seen, y=y, placeholders=rest)


def load_current(session: Session, sample_set: SampleSet) -> Rows:
    return load(session, sample_set, sample_set.row_count, excluded_numbers(session, sample_set))
