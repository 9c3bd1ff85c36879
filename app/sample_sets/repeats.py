"""Finds the rows of an upload that a set already has, as when a file is sent twice."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from limen_app.sample_sets import codec, rows
from limen_app.sample_sets.batch import Batch
from limen_app.sample_sets.tables import Sample, SampleSet
from limen_core.arrays import Indices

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
    uploaded = codec.encode(np.hstack([batch.x[among], batch.y[among]]))
    # Only the stored rows that are in the upload are kept, since the set may be far larger.
    stored = dict.fromkeys(uploaded, 0)
    for x, y in session.connection().execute(query.execution_options(yield_per=rows.AT_ONCE)):
        if (values := x + codec.padded(y, batch.y.shape[1])) in stored:
            stored[values] += 1
    new = np.ones(len(among), dtype=bool)
    for index, values in enumerate(uploaded):
        if stored[values]:
            stored[values] -= 1
            new[index] = False
    return among[new]
