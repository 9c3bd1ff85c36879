"""A sample set's rows as arrays, inside the caller's transaction."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.sample_sets import points
from app.sample_sets.tables import Sample, SampleSet
from core.arrays import Array, Indices


@dataclass(frozen=True)
class Rows:
    numbers: Indices
    x: Array
    y: Array


def append(session: Session, sample_set: SampleSet, x: list[bytes], y: list[bytes]) -> int:
    """Returns the first new row's number. The caller holds the set's lock."""
    first = sample_set.row_count + 1
    values = [
        {"sample_set_id": sample_set.id, "row": row, "x": point, "y": result}
        for row, (point, result) in enumerate(zip(x, y, strict=True), first)
    ]
    session.connection().execute(insert(Sample), values)
    sample_set.row_count += len(values)
    return first


def excluded_numbers(session: Session, sample_set: SampleSet) -> list[int]:
    query = select(Sample.row).where(Sample.sample_set_id == sample_set.id, Sample.excluded)
    return list(session.scalars(query.order_by(Sample.row))) if sample_set.excluded_count else []


def load(session: Session, sample_set: SampleSet, last_row: int, excluded: list[int]) -> Rows:
    """The set as it was when it had `last_row` rows and these exclusions."""
    query = select(Sample.x, Sample.y).where(
        Sample.sample_set_id == sample_set.id, Sample.row <= last_row
    )
    found = session.connection().execute(query.order_by(Sample.row)).all()
    kept = np.delete(np.arange(len(found)), np.array(excluded, dtype=int) - 1)
    x = points.decode([row[0] for row in found], len(sample_set.inputs))
    y = points.decode([row[1] for row in found], len(sample_set.outputs))
    return Rows(kept + 1, x[kept], y[kept])


def load_current(session: Session, sample_set: SampleSet) -> Rows:
    return load(session, sample_set, sample_set.row_count, excluded_numbers(session, sample_set))
