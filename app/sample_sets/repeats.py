"""Finds the rows of an upload that a set already has, as when a file is sent twice."""

from collections import Counter

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.sample_sets import codec
from app.sample_sets.batch import Batch
from app.sample_sets.tables import Sample, SampleSet
from core.arrays import Indices

_FEW = 500


def unmatched(
    session: Session, sample_set: SampleSet, batch: Batch, among: Indices, after: int
) -> Indices:
    """Those indices `among` the upload whose inputs and results are in no row past `after`.

    Each stored row matches one uploaded row, so a file that gains a replicate has a new row.
    """
    if sample_set.row_count <= after:
        return among
    query = select(Sample.x, Sample.y).where(
        Sample.sample_set_id == sample_set.id, Sample.row > after
    )
    if len(among) <= _FEW:
        query = query.where(Sample.x.in_(codec.encode(batch.x[among])))
    stored = Counter(x + y for x, y in session.connection().execute(query))
    new = np.ones(len(among), dtype=bool)
    for index, values in enumerate(codec.encode(np.hstack([batch.x, batch.y])[among])):
        if stored.get(values):
            stored[values] -= 1
            new[index] = False
    return among[new]
