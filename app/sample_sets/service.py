"""Creating, reading and deleting sample sets."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from limen_app.errors import ConflictError, NotFoundError
from limen_app.sample_sets import bounds, changes, codec, listing, rows
from limen_app.sample_sets.schemas import (
    Exclusion,
    NewSampleSet,
    SampleReply,
    SampleSetReply,
)
from limen_app.sample_sets.tables import Sample, SampleSet
from limen_app.scenarios import service as scenarios
from limen_app.storage import names
from limen_app.storage.database import Database
from limen_app.storage.idempotency import RequestKey, once
from limen_app.storage.paging import Page, Window, page
from limen_app.storage.schema import Resource
from limen_app.studies import history
from limen_core.problem.space import Space

_MANY_VALUES = 100_000


def create(database: Database, body: NewSampleSet, key: RequestKey | None) -> SampleSetReply:
    columns = body.model_dump()
    with database.read() as session:
        columns["inputs"] = [scenarios.declared(session, column) for column in columns["inputs"]]
    changes.check(columns["inputs"], columns["outputs"], body.allowed)
    with database.write() as session:

        def insert() -> str:
            if body.unique_name:
                names.check_free(session, SampleSet, body.name)
            session.add(sample_set := SampleSet(**columns))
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
                f"{sample_set.name!r} is used by {', '.join(users)}. Delete those first."
            )
        session.delete(sample_set)


def _users(session: Session, sample_set: SampleSet) -> list[str]:
    return [
        f"the {kind.noun} {name!r} ({id})" if name else f"the {kind.noun} {id}"
        for kind in Resource.__subclasses__()
        if {"sample_set_id", "name"} <= set((columns := kind.__table__.c).keys())
        for id, name in session.execute(
            select(kind.id, columns.name).where(columns.sample_set_id == sample_set.id).limit(10)
        )
    ]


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


def set_exclusion(database: Database, sample_set_id: str, row: int, body: Exclusion) -> SampleReply:
    with database.write() as session:
        sample_set = SampleSet.find(session, sample_set_id, lock=True)
        if not 1 <= row <= sample_set.row_count:
            raise NotFoundError(f"There is no row {row}: the set has {sample_set.row_count} rows.")
        sample = session.get_one(Sample, (sample_set.id, row))
        if changed := sample.excluded != body.excluded:
            sample_set.excluded_count += 1 if body.excluded else -1
            sample_set.exclusion_changes += 1
            history.forget(session, sample_set.id, row)
        sample.excluded = body.excluded
        sample.exclusion_reason = body.reason if body.excluded else None
        x = codec.decode([sample.x], len(sample_set.inputs))
        if changed and bounds.rest_on(sample_set.inputs, x[0]):
            rows.fit_bounds(session, sample_set)
        return listing.describe(sample, sample_set)
