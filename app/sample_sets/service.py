"""Creating, reading and deleting sample sets."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.errors import ConflictError, NotFoundError
from app.sample_sets import codec, rows
from app.sample_sets.schemas import (
    Exclusion,
    NewSampleSet,
    SampleReply,
    SampleSetReply,
)
from app.sample_sets.tables import Sample, SampleSet
from app.storage.database import Database
from app.storage.idempotency import RequestKey, once
from app.storage.paging import Page, Window, page
from app.storage.schema import Resource
from core.problem.space import Space

_MANY_VALUES = 100_000


def create(database: Database, body: NewSampleSet, key: RequestKey | None) -> SampleSetReply:
    with database.write() as session:

        def insert() -> str:
            session.add(sample_set := SampleSet(**body.model_dump()))
            return sample_set.id

        return SampleSetReply.model_validate(SampleSet.find(session, once(session, key, insert)))


def read(database: Database, sample_set_id: str) -> SampleSetReply:
    with database.read() as session:
        return SampleSetReply.model_validate(SampleSet.find(session, sample_set_id))


def list_all(database: Database, window: Window) -> Page[SampleSetReply]:
    query = select(SampleSet).order_by(SampleSet.created_at, SampleSet.id)
    with database.read() as session:
        return page(session, query, window, SampleSetReply.model_validate)


def delete(database: Database, sample_set_id: str) -> None:
    with database.write() as session:
        sample_set = SampleSet.find(session, sample_set_id, lock=True)
        if users := _users(session, sample_set):
            raise ConflictError(
                f"This sample set is used by {', '.join(users)}. Delete those first."
            )
        session.delete(sample_set)


def _users(session: Session, sample_set: SampleSet) -> list[str]:
    tables = [kind.__table__ for kind in Resource.__subclasses__()]
    queries = [
        select(table.c.id).where(table.c.sample_set_id == sample_set.id).limit(5)
        for table in tables
        if "sample_set_id" in table.c
    ]
    return [user for query in queries for user in session.scalars(query)]


def is_large(database: Database, sample_set_id: str) -> bool:
    """Whether loading its rows takes more than some milliseconds."""
    with database.read() as session:
        found = SampleSet.find(session, sample_set_id)
        return found.row_count * (len(found.inputs) + len(found.outputs)) > _MANY_VALUES


def space_of(database: Database, sample_set_id: str) -> Space:
    with database.read() as session:
        return SampleSet.find(session, sample_set_id).space


def load(database: Database, sample_set_id: str) -> tuple[SampleSet, rows.Rows]:
    with database.read() as session:
        sample_set = SampleSet.find(session, sample_set_id)
        return sample_set, rows.load_current(session, sample_set)


def list_samples(database: Database, sample_set_id: str, window: Window) -> Page[SampleReply]:
    with database.read() as session:
        sample_set = SampleSet.find(session, sample_set_id)
        query = select(Sample).where(Sample.sample_set_id == sample_set.id).order_by(Sample.row)
        return page(session, query, window, lambda sample: _describe(sample, sample_set))


def set_exclusion(database: Database, sample_set_id: str, row: int, body: Exclusion) -> SampleReply:
    with database.write() as session:
        sample_set = SampleSet.find(session, sample_set_id, lock=True)
        if not 1 <= row <= sample_set.row_count:
            raise NotFoundError(f"There is no row {row}: the set has {sample_set.row_count} rows.")
        sample = session.get_one(Sample, (sample_set.id, row))
        if sample.excluded != body.excluded:
            sample_set.excluded_count += 1 if body.excluded else -1
            sample_set.exclusion_changes += 1
        sample.excluded = body.excluded
        sample.exclusion_reason = body.reason if body.excluded else None
        return _describe(sample, sample_set)


def _describe(sample: Sample, sample_set: SampleSet) -> SampleReply:
    return SampleReply(
        row=sample.row,
        x=codec.coordinates(sample.x, sample_set.space),
        y=codec.by_name(sample.y, sample_set.output_names),
        noise_sd=codec.by_name(sample.noise_sd, sample_set.output_names)
        if sample.noise_sd
        else None,
        excluded=sample.excluded,
        exclusion_reason=sample.exclusion_reason,
    )
