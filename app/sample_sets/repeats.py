"""Finds the rows of an upload that a set already has, as when a file is sent twice."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.sample_sets.rows import Encoded
from app.sample_sets.tables import Sample, SampleSet

_FEW = 500


def unmatched(
    session: Session, sample_set: SampleSet, encoded: list[Encoded], among: list[int], after: int
) -> list[int]:
    """Those indices `among` the upload whose inputs and results are in no row past `after`.

    Each stored row matches one uploaded row, so a file that gains a replicate has a new row.
    """
    if sample_set.row_count <= after:
        return among
    query = select(Sample.x, Sample.y).where(
        Sample.sample_set_id == sample_set.id, Sample.row > after
    )
    if len(among) <= _FEW:
        query = query.where(Sample.x.in_([encoded[index][0] for index in among]))
    stored = Counter(x + y for x, y in session.connection().execute(query))
    new = []
    for index in among:
        values = encoded[index][0] + encoded[index][1]
        if stored.get(values):
            stored[values] -= 1
        else:
            new.append(index)
    return new
