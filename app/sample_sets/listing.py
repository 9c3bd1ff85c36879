"""A set's rows, a page at a time."""

from functools import partial
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from limen_app.sample_sets import codec, rows
from limen_app.sample_sets.arrangement import Arrangement
from limen_app.sample_sets.schemas import SampleReply
from limen_app.sample_sets.tables import Sample, SampleSet
from limen_app.storage.database import Database
from limen_app.storage.paging import Page, page, page_of
from limen_core.arrays import Indices


def list_samples(database: Database, sample_set_id: str, chosen: Arrangement) -> Page[SampleReply]:
    with database.read() as session:
        sample_set = SampleSet.find(session, sample_set_id)
        query = select(Sample).where(Sample.sample_set_id == sample_set.id)
        reply = partial(describe, sample_set=sample_set)
        if chosen.reads_values:
            numbers = _arranged(session, sample_set, chosen)
            return page_of(session, query, Sample.row, numbers, chosen, reply)
        if chosen.excluded is not None:
            query = query.where(Sample.excluded == chosen.excluded)
        order = Sample.row.desc() if chosen.descending else Sample.row
        return page(session, query.order_by(order), chosen, reply)


def numbered(database: Database, sample_set_id: str, numbers: list[int]) -> list[SampleReply]:
    with database.read() as session:
        sample_set = SampleSet.find(session, sample_set_id)
        query = select(Sample).where(Sample.sample_set_id == sample_set.id, Sample.row.in_(numbers))
        return [describe(row, sample_set) for row in session.scalars(query.order_by(Sample.row))]


def describe(sample: Sample, sample_set: SampleSet) -> SampleReply:
    names = sample_set.output_names
    return SampleReply(
        row=sample.row,
        x=codec.coordinates(sample.x, sample_set.space),
        y=codec.by_name(sample.y, names) | sample_set.computed(sample.x),
        noise_sd=codec.by_name(sample.noise_sd, names) if sample.noise_sd else None,
        excluded=sample.excluded,
        exclusion_reason=sample.exclusion_reason,
    )


def _content(_: Session, sample_set: SampleSet, chosen: Arrangement) -> object:
    view = chosen.model_dump_json(exclude={"limit", "offset"})
    return sample_set.id, sample_set.revision, repr(sample_set.outputs), view


@cached(LRUCache(4), _content, Lock())
def _arranged(session: Session, sample_set: SampleSet, chosen: Arrangement) -> Indices:
    """Cached, because it reads every row, and an open page asks again every second or two."""
    every = rows.load(session, sample_set, sample_set.row_count, [])
    numbers: Indices = every.numbers[chosen.apply(sample_set, every.x, every.y)]
    if chosen.excluded is None:
        return numbers
    excluded = np.isin(numbers, rows.excluded_numbers(session, sample_set))
    return numbers[excluded if chosen.excluded else ~excluded]
