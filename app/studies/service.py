"""Creating, steering and deleting studies."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.errors import ConflictError, InvalidError
from app.jobs.queue import JobKind, enqueue
from app.sample_sets.tables import SampleSet
from app.storage import signals
from app.storage.database import Database
from app.storage.idempotency import RequestKey, once
from app.storage.paging import Page, Window, page
from app.studies import ledger
from app.studies.schemas import NewStudy, Resumption, StudyChange, StudyReply
from app.studies.tables import Study


def create(database: Database, body: NewStudy, key: RequestKey | None) -> StudyReply:
    with database.write() as session:

        def insert() -> str:
            sample_set = SampleSet.find(session, body.sample_set_id, lock=True)
            body.sample_set_id = sample_set.id  # it may have been a name
            initial_size, budget = _sizes(body, sample_set)
            settled = {"output": _output(body, sample_set), "initial_size": initial_size}
            columns = {**body.model_dump(), **settled, "budget": budget}
            session.add(study := Study(**columns, starting_rows=sample_set.sample_count))
            return study.id

        return StudyReply.model_validate(Study.find(session, once(session, key, insert)))


def _output(body: NewStudy, sample_set: SampleSet) -> str:
    names = sample_set.output_names
    if body.output is None and len(names) > 1:
        raise InvalidError(f"output: choose one of {', '.join(map(repr, names))}.")
    return names[0 if body.output is None else sample_set.output_index(body.output)]


def _sizes(body: NewStudy, sample_set: SampleSet) -> tuple[int, int]:
    dimension, initial_size, budget = len(sample_set.inputs), body.initial_size, body.budget
    if initial_size is None:
        initial_size = max(10, 5 * dimension)
        if budget is not None:
            initial_size = min(initial_size, budget // 2)
    if budget is None:
        budget = max(initial_size, sample_set.sample_count) + 10 * dimension
    if initial_size > budget:
        raise InvalidError(f"initial_size ({initial_size}) is more than the budget ({budget}).")
    return initial_size, budget


def read(database: Database, study_id: str) -> StudyReply:
    with database.read() as session:
        return StudyReply.model_validate(Study.find(session, study_id))


def list_all(database: Database, window: Window) -> Page[StudyReply]:
    query = select(Study).order_by(Study.created_at, Study.id)
    with database.read() as session:
        return page(session, query, window, StudyReply.model_validate)


def change(database: Database, study_id: str, body: StudyChange) -> StudyReply:
    with database.write() as session:
        study = Study.find(session, study_id, lock=True)
        if body.budget is not None and body.budget < study.spent:
            raise ConflictError(f"The budget cannot be {body.budget}: {study.spent} are spent.")
        for field, value in body.model_dump(exclude_none=True).items():
            setattr(study, field, value)
        return StudyReply.model_validate(study)


def pause(database: Database, study_id: str) -> StudyReply:
    with database.write() as session:
        study = Study.find(session, study_id, lock=True)
        study.pause_reason, study.paused_by_failures = "Paused on request.", False
        return StudyReply.model_validate(study)


def resume(database: Database, study_id: str, body: Resumption) -> StudyReply:
    with database.write() as session:
        study = Study.find(session, study_id, lock=True)
        study.pause_reason, study.paused_by_failures, study.failure_streak = None, False, 0
        if body.retry_failed:
            ledger.retry_lost(session, study)
        return StudyReply.model_validate(study)


def delete(database: Database, study_id: str) -> None:
    with database.write() as session:
        study = Study.find(session, study_id, lock=True)
        session.delete(study)
        signals.send(session, study.id)


def request_work(database: Database, session: Session, study: Study) -> None:
    """One job at a time serves everything that waits, so a burst shares one fit."""
    if study.job_id is None:
        study.job_id = enqueue(database, session, JobKind.ADVANCE_STUDY, study.id)
