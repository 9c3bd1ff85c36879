"""What a study has learnt: its estimate, and its view of any point."""

from contextlib import suppress
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from limen_app.errors import InvalidError, NotFoundError
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage import cache, signals
from limen_app.storage.database import Database
from limen_app.studies import predictions, service
from limen_app.studies.estimate_schemas import EstimateReply, Pending, StudyPredictions
from limen_app.studies.question import Question
from limen_app.studies.snapshot import Findings
from limen_app.studies.tables import Analysis, Study
from limen_core.arrays import Array
from limen_core.posterior.study import Posterior


def request(database: Database, study_id: str) -> int:
    """Has a worker analyse every result so far, if none has. Returns the revision to wait for."""
    with database.read() as session:
        study = Study.find(session, study_id)
        analysis = session.get(Analysis, study.id)
        analysed = analysis and analysis.revision == study.revision
        if analysed or (study.job_id and study.wanted_revision == study.revision):
            return study.revision
    with database.write() as session:
        study = Study.find(session, study_id, lock=True)
        study.wanted_revision = study.revision
        service.request_work(database, session, study)
        return study.revision


def review_stops(database: Database) -> None:
    """Has each stop on precision judged again once its rows change, though nobody asks."""
    revision = SampleSet.row_count + SampleSet.exclusion_changes + SampleSet.crash_changes
    revision += Study.failure_changes + Study.question_changes
    in_doubt = Study.precise_enough, Study.precise_revision.is_distinct_from(revision)
    with database.read() as session:
        study_ids = session.scalars(select(Study.id).join(SampleSet).where(*in_doubt)).all()
    for study_id in study_ids:
        with suppress(NotFoundError):
            request(database, study_id)


def publish(session: Session, study: Study, revision: int, findings: Findings) -> None:
    estimate = findings.estimate.model_dump() if findings.estimate else None
    columns = {"estimate": estimate, "archive": findings.archive, "error": findings.error}
    _conclude(session, study, Analysis(study_id=study.id, revision=revision, **columns))


def keep_last(session: Session, study: Study, revision: int, reason: str) -> None:
    """Records why `revision` cannot be analysed. The last estimate and its model stay."""
    _conclude(session, study, Analysis(study_id=study.id, revision=revision, error=reason))


def _conclude(session: Session, study: Study, analysis: Analysis) -> None:
    session.merge(analysis)
    if study.wanted_revision is not None and study.wanted_revision <= analysis.revision:
        study.wanted_revision = None
    signals.send(session, study.id)


def estimate(database: Database, study_id: str, revision: int) -> EstimateReply | Pending:
    with database.read() as session:
        study, analysis = Study.find(session, study_id), session.get(Analysis, study_id)
        if revision > study.revision:
            raise InvalidError(f"revision: the study has only reached {study.revision}.")
    if analysis and analysis.revision >= revision:
        return _describe(analysis)
    return Pending(revision=revision)


def latest(database: Database, study_id: str) -> EstimateReply | None:
    """The last estimate that was made, however many results have come since."""
    with database.read() as session:
        analysis = session.get(Analysis, study_id)
    return _describe(analysis) if analysis and analysis.estimate else None


def _describe(analysis: Analysis) -> EstimateReply:
    if analysis.estimate is None:
        raise InvalidError(analysis.error)
    reply = EstimateReply(**analysis.estimate)
    if analysis.error:
        reply.stale_reason = (
            f"This answer is from rows 1 to {reply.last_row:,}, before the set's latest changes. "
            f"{analysis.error}"
        )
    return reply


def belief(database: Database, session: Session, study: Study) -> tuple[EstimateReply, Posterior]:
    """The last estimate, and the posterior that it came from."""
    analysis = session.get_one(Analysis, study.id)
    found = _describe(analysis)
    version = analysis.revision, analysis.error is None  # a retry may mend a revision
    return found, cache.models.get(
        database, study, lambda: analysis.archive or b"", version=version
    )


def predict(database: Database, study_id: str, requested: list[Any] | Array) -> StudyPredictions:
    with database.read() as session:
        study = Study.find(session, study_id)
        question, (found, posterior) = Question.of(study), belief(database, session, study)
    return predictions.at(requested, question, posterior, found)
