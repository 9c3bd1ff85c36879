"""The job that advances a study: it answers queued asks, updates the estimate, or fills history.

It reads a snapshot, computes outside any transaction, and writes only if it is still the study's
job and no other run has handed out points meanwhile.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.errors import NotFoundError
from app.jobs.queue import subject_of
from app.storage import signals
from app.storage.archive import pack
from app.storage.database import Database
from app.studies import asks, history, service
from app.studies.snapshot import Plan, Snapshot
from app.studies.tables import Analysis, Ask, Study
from core.excursion.estimate import CONFIRMATIONS
from core.progress import Progress
from core.samples import FEWEST_SAMPLES

_REPORT_SECONDS = 0.5

# A stage computes, and returns what to write once the study is locked.
_Write = Callable[[Session, Study], None]
_Stage = Callable[[Database, Snapshot], _Write]


class _NobodyWaitsError(Exception):
    pass


def advance(database: Database, job_id: str) -> None:
    with suppress(NotFoundError):
        with database.read() as session:
            study = Study.find(session, subject_of(job_id))
            snapshot = Snapshot.take(session, study)
        if study.job_id != job_id:
            return
        stages: list[_Stage] = [_answer_asks] if snapshot.ask_ids else []
        if study.wanted_revision is not None:
            stages.append(_analyse)
        for stage in (stages := stages or [_fill_history]):
            write = stage(database, snapshot)
            with _as_the_job(database, job_id) as (session, locked):
                write(session, locked)
                if stage is stages[-1]:
                    _pass_on(database, session, locked)


def give_up(database: Database, job_id: str, reason: str) -> None:
    with suppress(NotFoundError), _as_the_job(database, job_id) as (session, study):
        for ask in session.scalars(asks.queued(study)).all():
            study.pause_reason = f"Paused because the search for a point failed. {reason}"
            asks.close(session, ask, "failed", study.pause_reason)
        if study.wanted_revision is not None:
            _publish(session, study, study.revision, estimate=None, error=reason)
        study.job_id, study.history_wanted = None, False
        signals.send(session, study.id)


def _answer_asks(database: Database, snapshot: Snapshot) -> _Write:
    plan = Plan([])
    with suppress(_NobodyWaitsError):
        plan = snapshot.plan(_progress_of_asks(database, snapshot))

    def write(session: Session, study: Study) -> None:
        if study.trial_count != snapshot.study.trial_count:
            return
        if plan.precise is not None and study.precision == snapshot.study.precision:
            # A model can be wrongly sure, so the precision must survive further results.
            since = (study.precise_since or snapshot.sample_count) if plan.precise else None
            study.precise_since = since
            study.precise_enough = (
                since is not None and snapshot.sample_count >= since + CONFIRMATIONS
            )
        # An ask must reflect every result told before it, so later asks wait for a later snapshot.
        waiting = session.scalars(asks.queued(study).where(Ask.id.in_(snapshot.ask_ids))).all()
        asks.answer_in_order(session, study, waiting, list(plan.points))
        if study.trial_count > snapshot.study.trial_count and plan.warm_start:
            study.warm_start = plan.warm_start
            study.warm_start_exclusions = snapshot.study.sample_set.exclusion_changes

    return write


def _analyse(_: Database, snapshot: Snapshot) -> _Write:
    columns: dict[str, object]
    if estimate := snapshot.estimate():
        columns = {"estimate": estimate.model_dump(), "archive": pack(snapshot.learner.model)}
    else:
        needed = f"An estimate needs results at {FEWEST_SAMPLES} or more distinct points"
        columns = {
            "estimate": None,
            "error": f"{needed}, and the study has {snapshot.sample_count}.",
        }

    def write(session: Session, study: Study) -> None:
        _publish(session, study, snapshot.study.revision, **columns)
        history.record(session, study, snapshot.last_row, estimate)

    return write


def _fill_history(database: Database, snapshot: Snapshot) -> _Write:
    """One step for each job, so that an ask never waits for more."""
    with database.read() as session:
        missing = history.missing_rows(session, snapshot.study)
        crashes = history.crashes_before(session, snapshot.study, missing[-1]) if missing else 0
    filling = missing and snapshot.study.history_wanted
    estimate = snapshot.as_of(missing[-1], crashes).estimate() if filling else None

    def write(session: Session, study: Study) -> None:
        if filling:
            history.record(session, study, missing[-1], estimate)
        if study.history_wanted and not history.missing_rows(session, study):
            study.history_wanted = False
            signals.send(session, study.id)

    return write


def _publish(session: Session, study: Study, revision: int, **columns: object) -> None:
    session.merge(Analysis(study_id=study.id, revision=revision, **{"error": None, **columns}))
    if study.wanted_revision is not None and study.wanted_revision <= revision:
        study.wanted_revision = None
    signals.send(session, study.id)


def _pass_on(database: Database, session: Session, study: Study) -> None:
    """More work goes to a new job, which keeps the queue fair and a job's tries its own."""
    study.job_id = None
    wanted = study.wanted_revision is not None or study.history_wanted
    if wanted or session.scalar(asks.queued(study).limit(1)):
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
