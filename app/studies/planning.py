"""The job that advances a study: it answers queued asks, then updates the estimate.

It reads a snapshot, computes outside any transaction, and writes only if it is still the study's
job and no other run has handed out points meanwhile.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.errors import NotFoundError
from app.jobs.queue import subject_of
from app.storage import signals
from app.storage.database import Database
from app.studies import asks, service
from app.studies.snapshot import Snapshot
from app.studies.tables import Analysis, Ask, Study
from core.progress import Progress

_REPORT_SECONDS = 0.5


class _NobodyWaitsError(Exception):
    pass


def advance(database: Database, job_id: str) -> None:
    with suppress(NotFoundError):
        with database.read() as session:
            snapshot = Snapshot.take(session, Study.find(session, subject_of(job_id)))
        if snapshot.study.job_id != job_id:
            return
        analysing = snapshot.study.wanted_revision is not None
        points: list[bytes] = []
        with suppress(_NobodyWaitsError):
            points = snapshot.next_points(_progress_of_asks(database, snapshot))
        with _as_the_job(database, job_id) as (session, study):
            _hand_out(session, study, snapshot, points)
            if not analysing:
                _pass_on(database, session, study)
        if analysing:
            analysis = snapshot.analyse()
            with _as_the_job(database, job_id) as (session, study):
                _publish(session, study, analysis)
                _pass_on(database, session, study)


def give_up(database: Database, job_id: str, reason: str) -> None:
    with suppress(NotFoundError), _as_the_job(database, job_id) as (session, study):
        for ask in session.scalars(asks.queued(study)).all():
            study.pause_reason = f"Paused because the search for a point failed. {reason}"
            asks.close(session, ask, "failed", study.pause_reason)
        if study.wanted_revision is not None:
            failure = Analysis(
                study_id=study.id, revision=study.revision, estimate=None, error=reason
            )
            _publish(session, study, failure)
        study.job_id = None


def _hand_out(session: Session, study: Study, snapshot: Snapshot, points: list[bytes]) -> None:
    if study.trial_count != snapshot.study.trial_count:
        return
    # An ask must reflect every result told before it, so later asks wait for a later snapshot.
    waiting = session.scalars(asks.queued(study).where(Ask.id.in_(snapshot.ask_ids))).all()
    asks.answer_in_order(session, study, waiting, points)
    if study.trial_count > snapshot.study.trial_count and (warm_start := snapshot.new_warm_start()):
        study.warm_start = warm_start
        study.warm_start_exclusions = snapshot.study.sample_set.exclusion_changes


def _publish(session: Session, study: Study, analysis: Analysis) -> None:
    session.merge(analysis)
    if study.wanted_revision is not None and study.wanted_revision <= analysis.revision:
        study.wanted_revision = None
    signals.send(session, study.id)


def _pass_on(database: Database, session: Session, study: Study) -> None:
    """More work goes to a new job, which keeps the queue fair and a job's tries its own."""
    study.job_id = None
    if study.wanted_revision is not None or session.scalar(asks.queued(study).limit(1)):
        service.request_work(database, session, study)


def _progress_of_asks(database: Database, snapshot: Snapshot) -> Progress:
    due = time.monotonic() + _REPORT_SECONDS

    def report(fraction: float) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        mark = update(Ask).where(Ask.id.in_(snapshot.ask_ids), Ask.status == "queued")
        with database.write() as session:
            Study.find(session, snapshot.study.id, lock=True)
            if not session.connection().execute(mark.values(progress=fraction)).rowcount:
                raise _NobodyWaitsError
        due = time.monotonic() + _REPORT_SECONDS

    return report


@contextmanager
def _as_the_job(database: Database, job_id: str) -> Iterator[tuple[Session, Study]]:
    with database.write() as session:
        study = Study.find(session, subject_of(job_id), lock=True)
        if study.job_id != job_id:
            raise NotFoundError("Another run of this job has finished it.")
        yield session, study
