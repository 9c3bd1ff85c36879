"""The job that advances a study: it answers queued asks, updates the estimate, or fills history.

It reads its workload, has a child process compute, and stores each result only if it is still the
study's job. Work on a large study moves to another queue, so that it takes no small one's turn.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from sqlalchemy import ColumnElement, update
from sqlalchemy.orm import Session

from limen_app.errors import NotFoundError
from limen_app.jobs.isolation import Runner
from limen_app.jobs.queue import JobKind, enqueue, subject_of
from limen_app.storage import signals
from limen_app.storage.database import OUTAGES, Database
from limen_app.studies import analyses, asks, history, service
from limen_app.studies.snapshot import Findings, Plan, Result, Verdict
from limen_app.studies.tables import Ask, Study
from limen_app.studies.workload import Workload


class _UnwantedError(Exception):
    """Nobody waits for the points that are being computed, or an ask waits behind history."""


def advance(run: Runner, database: Database, job_id: str, *, takes_large: bool = False) -> None:
    with suppress(NotFoundError):
        with database.read() as session:
            work = Workload.read(session, _own_study(session, job_id))
        if work.is_large and not takes_large:
            with _as_the_job(database, job_id) as (session, study):
                study.job_id = enqueue(database, session, JobKind.ADVANCE_LARGE_STUDY, study.id)
        else:
            _Job(database, job_id, work).do(run)


def give_up(database: Database, job_id: str, reason: str) -> None:
    with suppress(NotFoundError), _as_the_job(database, job_id) as (session, study):
        # Asks may have come after the job began. If the search is at fault, the next job shows it.
        if study.wanted_revision is not None:
            analyses.keep_last(session, study, study.revision, reason)
        elif queued := session.scalars(asks.queued(study)).all():
            study.pause_reason = f"Paused because the search for a point failed. {reason}"
            for ask in queued:
                asks.close(session, ask, "failed", study.pause_reason)
        else:
            # The job was filling in this step, which the next poll must not try again.
            for last_row in history.missing_rows(session, study)[-1:]:
                history.record(session, study, last_row, None)
        _pass_on(database, session, study)


class _Job:
    def __init__(self, database: Database, job_id: str, work: Workload) -> None:
        self._database, self._id, self._work = database, job_id, work
        self._planning = work.snapshot.demand is not None
        self._reported = 0.0
        self._stopped = False

    def do(self, run: Runner) -> None:
        snapshot, ended = self._work.snapshot, False
        if self._planning or snapshot.analyse:
            last = Findings if snapshot.analyse else Plan
            with suppress(_UnwantedError), closing(run(snapshot.compute, self._watch)) as results:
                for result in results:
                    with _as_the_job(self._database, self._id) as (session, study):
                        self._store(session, study, result)
                        # In the same transaction, which saves each step a wait for the disk.
                        if ended := isinstance(result, last):
                            self._end(session, study)
        if not ended:
            with _as_the_job(self._database, self._id) as (session, study):
                self._end(session, study)

    def _end(self, session: Session, study: Study) -> None:
        if self._work.outgrown:
            self._refuse(session, study, self._work.outgrown)
        _pass_on(self._database, session, study)

    def _watch(self, fraction: float) -> None:
        # The computation can wait out an outage, and should not start again for it.
        with suppress(*OUTAGES):
            with self._database.read() as session:
                queued = asks.queued(_own_study(session, self._id))
                if self._planning and not session.scalar(queued.where(self._its_asks).limit(1)):
                    raise _UnwantedError
                if self._work.past_step and session.scalar(queued.limit(1)):
                    raise _UnwantedError
            if self._planning and fraction > self._reported:
                mark = update(Ask).where(self._its_asks, Ask.status == "queued")
                with _as_the_job(self._database, self._id) as (session, _):
                    session.connection().execute(mark.values(progress=fraction))
                self._reported = fraction

    @property
    def _its_asks(self) -> ColumnElement[bool]:
        """An ask must reflect every result told before it, so later ones wait for a later job."""
        return Ask.id.in_(self._work.ask_ids)

    def _store(self, session: Session, study: Study, result: Result) -> None:
        if study.question_changes != self._work.study.question_changes:
            return  # it answers the old question, so the next job starts again
        match result:
            case Verdict():
                self._store_verdict(study, result)
            case Plan():
                self._planning = False
                self._hand_out(session, study, result)
            case Findings():
                if not self._work.exclusions_changed(session):
                    history.record(session, study, result.last_row, result.estimate)
                if not self._work.past_step:
                    analyses.publish(session, study, self._work.study.revision, result)

    def _store_verdict(self, study: Study, verdict: Verdict) -> None:
        before = self._work.study
        if (study.precision, study.budget) == (before.precision, before.budget):
            study.precise_since, study.precise_enough = verdict.since, verdict.enough
            study.precise_revision, self._stopped = before.revision, verdict.enough

    def _hand_out(self, session: Session, study: Study, plan: Plan) -> None:
        before = self._work.study
        if study.trial_count != before.trial_count:
            return  # another run of this job has handed out points
        rivals = self._work.rival_points_since(session) if plan.points else []
        waiting = session.scalars(asks.queued(study).where(self._its_asks)).all()
        points = plan.apart_from(rivals, study.space)
        study.trial_limit = plan.trial_limit
        asks.answer_in_order(session, study, waiting, points)
        if self._stopped:
            # Rows came meanwhile. While more keep coming, no verdict would be new enough.
            for ask in waiting:
                if ask.status == "queued":
                    asks.close(session, ask, "ready", "The precision is being judged again.")
        if study.trial_count > before.trial_count and plan.warm_start:
            study.warm_start = plan.warm_start
            study.warm_start_exclusions = before.sample_set.exclusion_changes

    def _refuse(self, session: Session, study: Study, reason: str) -> None:
        """What the study last concluded stands, since its set can no longer be modelled."""
        before = self._work.study
        if self._work.past_step:
            history.record(session, study, self._work.snapshot.last_row, None)
            return
        if before.wanted_revision is not None:
            analyses.keep_last(session, study, before.revision, reason)
        study.precise_revision = before.revision
        if waiting := session.scalars(asks.queued(study).where(self._its_asks)).all():
            if study.budget_left:
                study.pause_reason, study.paused_by_failures = f"Paused. {reason}", False
            asks.answer_in_order(session, study, waiting, [])


def _pass_on(database: Database, session: Session, study: Study) -> None:
    """More work goes to a new job, which keeps the queue fair and a job's tries its own."""
    study.job_id = None
    if study.history_wanted and not history.missing_rows(session, study):
        study.history_wanted = False
        signals.send(session, study.id)
    wanted = study.wanted_revision is not None or study.history_wanted
    if wanted or session.scalar(asks.queued(study).limit(1)):
        service.request_work(database, session, study)


def _own_study(session: Session, job_id: str, lock: bool = False) -> Study:
    study = Study.find(session, subject_of(job_id), lock)
    if study.job_id != job_id:
        raise NotFoundError("Another run of this job has finished it.")
    return study


@contextmanager
def _as_the_job(database: Database, job_id: str) -> Iterator[tuple[Session, Study]]:
    with database.write() as session:
        yield session, _own_study(session, job_id, lock=True)
