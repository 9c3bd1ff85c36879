"""Creating, reading, cancelling and deleting models."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from limen_app import limits
from limen_app.errors import ConflictError, InvalidError, QueueFullError
from limen_app.jobs.queue import JobKind, enqueue
from limen_app.models import stored
from limen_app.models.schemas import UNFINISHED, ModelChange, ModelReply, ModelStatus, NewModel
from limen_app.models.tables import Model
from limen_app.sample_sets import rows
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage import names, signals
from limen_app.storage.database import Database
from limen_app.storage.idempotency import RequestKey, once
from limen_app.storage.paging import Page, Window, page
from limen_app.storage.schema import now
from limen_core.constants import EXACT_SAMPLES
from limen_core.problem.relations import linear_relations
from limen_core.problem.samples import FEWEST_SAMPLES
from limen_core.problem.space import Space


def create(database: Database, body: NewModel, key: RequestKey | None) -> str:
    with database.read() as session:
        sample_set = SampleSet.find(session, body.sample_set_id)
        excluded = rows.excluded_numbers(session, sample_set)
        seen = rows.load(session, sample_set, sample_set.row_count, excluded)
    model = draft(sample_set, seen, excluded, body)

    with database.write() as session:

        def insert() -> str:
            waiting = select(func.count()).where(Model.status.in_(UNFINISHED))
            if session.execute(waiting).scalar_one() >= limits.QUEUED_MODELS:
                raise QueueFullError(f"At most {limits.QUEUED_MODELS:,} models may wait to train.")
            model.sample_set = SampleSet.find(session, sample_set.id, lock=True)
            if body.unique_name:
                names.check_free(session, Model, body.name)
            session.add(model)
            enqueue(database, session, JobKind.TRAIN_MODEL, model.id)
            return model.id

        return once(session, key, insert)


def draft(sample_set: SampleSet, seen: rows.Rows, excluded: list[int], body: NewModel) -> Model:
    """A model that is yet to be stored and trained. Refuses rows that are too few or too many."""
    outputs = list(dict.fromkeys(body.outputs or sample_set.output_names))
    space = sample_set.space
    counts = [_sample_count(seen, space, sample_set.output_index(name), name) for name in outputs]
    if max(counts) > EXACT_SAMPLES:
        _check_large(counts, space, body)
    return Model(
        name=body.name,
        method=body.method,
        components=body.components and list(dict.fromkeys(body.components)),
        last_row=sample_set.row_count,
        excluded_rows=excluded,
        inputs=sample_set.inputs,
        allowed=sample_set.allowed,
        noticed=linear_relations(sample_set.space, seen.x),
        output_names=outputs,
    )


def _check_large(counts: list[int], space: Space, body: NewModel) -> None:
    if body.method != "auto" or body.components:
        raise InvalidError(
            f"Only `auto`, with its own components, takes more than {EXACT_SAMPLES:,} samples, "
            f"and there are {max(counts):,} at distinct points."
        )
    if sum(counts) > (most := limits.VALUES_PER_MODEL // (len(space.feature_names) + 20)):
        raise InvalidError(
            f"With these inputs, a model takes at most {most:,} samples over all its outputs, but "
            f"these have {sum(counts):,}. Train fewer `outputs` at a time, or exclude some rows."
        )


def _sample_count(seen: rows.Rows, space: Space, column: int, output: str) -> int:
    """Refuses too few or too many."""
    count = seen.distinct_points(column)
    if not FEWEST_SAMPLES <= count <= limits.SAMPLES_PER_MODEL:
        raise InvalidError(
            f"A model needs at least {FEWEST_SAMPLES} samples and takes at most "
            f"{limits.SAMPLES_PER_MODEL:,}, but {output!r} has {count:,} at distinct points."
        )
    if (last := seen.take(space.at_last_level(seen.x)).distinct_points(column)) < FEWEST_SAMPLES:
        raise InvalidError(
            f"A model needs at least {FEWEST_SAMPLES} samples at the last level of fidelity, "
            f"but {output!r} has {last} there."
        )
    return count


def read(database: Database, model_id: str) -> ModelReply:
    with database.read() as session:
        return ModelReply.model_validate(Model.find(session, model_id))


def space_of(database: Database, model_id: str) -> Space:
    with database.read() as session:
        return Model.find(session, model_id).space


def list_all(database: Database, window: Window) -> Page[ModelReply]:
    query = select(Model).order_by(Model.created_at, Model.id)
    with database.read() as session:
        return page(session, query, window, ModelReply.model_validate)


def change(database: Database, model_id: str, body: ModelChange) -> ModelReply:
    with database.write() as session:
        names.rename(session, model := Model.find(session, model_id, lock=True), body.name)
        return ModelReply.model_validate(model)


def cancel(database: Database, model_id: str) -> ModelReply:
    with database.write() as session:
        model = Model.find(session, model_id, lock=True)
        if model.status in UNFINISHED:
            finish(session, model, "cancelled")
        elif model.status != "cancelled":
            raise ConflictError(f"The model is already {model.status}.")
        return ModelReply.model_validate(model)


def delete(database: Database, model_id: str) -> None:
    with database.write() as session:
        model = Model.find(session, model_id, lock=True)
        session.delete(model)
        signals.send(session, model.id)
    stored.forget(model.id)


def finish(session: Session, model: Model, status: ModelStatus) -> None:
    model.status, model.finished_at = status, now(session)
    signals.send(session, model.id)
