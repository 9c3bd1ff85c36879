"""Creating, steering and deleting studies."""

import numpy as np
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from limen_app import limits
from limen_app.errors import ConflictError, InvalidError
from limen_app.jobs.queue import JobKind, enqueue
from limen_app.sample_sets import rows
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage import names, signals
from limen_app.storage.database import Database
from limen_app.storage.idempotency import RequestKey, once
from limen_app.storage.paging import Page, Window, page
from limen_app.studies import edits, ledger, question, scope, sizes
from limen_app.studies.schemas import NewStudy, Resumption, StudyChange, StudyReply
from limen_app.studies.tables import Analysis, Study, Trial
from limen_core.problem.space import Space


def create(database: Database, body: NewStudy, key: RequestKey | None) -> StudyReply:
    with database.read() as session:
        seen_set = SampleSet.find(session, body.sample_set_id)
        seen = rows.load_current(session, seen_set)
        told = select(Trial.row).join(Study).where(Study.sample_set_id == seen_set.id)
        asked_for = np.isin(seen.numbers, [row for row in session.scalars(told) if row])
    noticed = scope.relations(body, seen_set, seen.x, asked_for)
    scoped = scope.columns_of(body, seen_set, noticed)
    sized = sizes.columns_of(body, seen_set, scoped, seen.x)
    columns = question.columns_of(body, seen_set, scoped) | sized

    with database.write() as session:

        def insert() -> str:
            sample_set = SampleSet.find(session, seen_set.id, lock=True)
            if body.unique_name:
                names.check_free(session, Study, body.name)
            study = Study(**columns, sample_set=sample_set, starting_rows=sample_set.sample_count)
            if study.space.fidelity is not None:
                study.cost_spent = study.space.cost(seen.x)
            session.add(study)
            _check_size(seen, sample_set, study.watched_outputs)
            question.Question.of(study).check()
            return study.id

        return StudyReply.model_validate(Study.find(session, once(session, key, insert)))


def _check_size(seen: rows.Rows, sample_set: SampleSet, outputs: list[str]) -> None:
    if len(seen.x) > limits.SAMPLES_PER_MODEL:
        count = max(seen.distinct_points(sample_set.output_index(name)) for name in outputs)
        if count > limits.SAMPLES_PER_MODEL:
            raise InvalidError(
                f"A study's model takes at most {limits.SAMPLES_PER_MODEL:,} samples, "
                f"but the set has {count:,} at distinct points."
            )


def read(database: Database, study_id: str) -> StudyReply:
    with database.read() as session:
        return StudyReply.model_validate(Study.find(session, study_id))


def space_of(database: Database, study_id: str) -> Space:
    """The inputs that the study's answers are about, with its own distributions."""
    with database.read() as session:
        return question.Question.of(Study.find(session, study_id)).to_subject()


def list_all(database: Database, window: Window) -> Page[StudyReply]:
    query = select(Study).order_by(Study.created_at, Study.id)
    with database.read() as session:
        return page(session, query, window, StudyReply.model_validate)


def change(database: Database, study_id: str, body: StudyChange) -> StudyReply:
    with database.read() as session:
        before = Study.find(session, study_id)
        _ = before.sample_set
    columns = edits.columns_of(body, before)

    with database.write() as session:
        study = Study.find(session, before.id, lock=True)
        if columns and study.question_changes != before.question_changes:
            raise ConflictError("Someone else has just changed this study. Look, and try again.")
        names.rename(session, study, body.name)
        if body.budget is not None and body.budget < study.spent:
            raise ConflictError(
                f"The budget cannot be {body.budget}: {study.spent:.12g} are spent."
            )
        if body.precision and study.goal not in ("threshold", "accuracy"):
            raise ConflictError("Only a study of a threshold or of accuracy can stop on precision.")
        if "precision" in body.model_fields_set and body.precision != study.precision:
            columns["precision"] = body.precision
        edits.apply(session, study, columns)
        question.Question.of(study).check()
        study.trial_limit = None  # the next ask finds it again
        # More budget asks for more evidence, so the precision must survive new results again.
        if study.precise_enough and body.budget is not None and body.budget > study.budget:
            study.precise_since, study.precise_enough = None, False
        for field, value in body.model_dump(
            include={"budget", "lease_seconds"}, exclude_none=True
        ).items():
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
        # An analysis that failed is not tried again for each poll, but it is now.
        failed = update(Analysis).where(Analysis.study_id == study.id, Analysis.error.is_not(None))
        session.execute(failed.values(revision=Analysis.NO_REVISION))
        if body.retry_failed:
            ledger.retry_lost(session, study)
        elif body.retry_failed is None:
            ledger.retry_streak(session, study)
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
