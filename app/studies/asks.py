"""Asks: stored, repeatable requests for points to run."""

from collections.abc import Sequence

from sqlalchemy import Select, delete, exists, select
from sqlalchemy.orm import Session

from limen_app import limits
from limen_app.errors import QueueFullError
from limen_app.storage import signals
from limen_app.storage.database import Database
from limen_app.storage.schema import now
from limen_app.studies import edits, ledger, service
from limen_app.studies.tables import Ask, Attempt, Study, Trial
from limen_app.studies.trial_schemas import AskReply, AskStatus, NewAsk
from limen_app.studies.trials import describe_held

_KEPT_EMPTY = 1000


def submit(database: Database, study_id: str, body: NewAsk) -> AskReply:
    """Answers at once if no new point is needed, and otherwise leaves the ask to a worker."""
    with database.write() as session:
        study = Study.find(session, study_id, lock=True)
        ledger.expire_leases(session, study)
        same_key = select(Ask).where(Ask.study_id == study.id, Ask.key == body.key)
        if body.key and (earlier := session.scalar(same_key)):
            return _describe(session, study, earlier)
        waiting = _waiting(session, study, body.count)
        if study.pause_reason or not (waiting or study.budget_left):
            # Idle simulators poll for hours, so an ask that gets nothing leaves no record.
            return _describe(session, study, None)
        if study.job_id and session.scalar(queued(study).offset(limits.QUEUED_ASKS - 1).limit(1)):
            raise QueueFullError(f"At most {limits.QUEUED_ASKS:,} asks may wait on one study.")
        lease_seconds = body.lease_seconds or study.lease_seconds
        ask = Ask(**body.model_dump() | {"lease_seconds": lease_seconds}, study_id=study.id)
        session.add(ask)
        session.flush()
        _answer(session, study, ask, waiting, [])
        if ask.status == "queued":
            service.request_work(database, session, study)
        return _describe(session, study, ask)


def read(database: Database, ask_id: str) -> AskReply:
    with database.read() as session:
        ask = Ask.find(session, ask_id)
        return _describe(session, Study.find(session, ask.study_id), ask)


def cancel(database: Database, ask_id: str) -> AskReply:
    """Also hands back what the ask was given, which its sender may never have seen."""
    with database.write() as session:
        ask = Ask.find(session, ask_id)
        study = Study.find(session, ask.study_id, lock=True)
        session.refresh(ask)
        for trial, attempt in _attempts(session, ask):
            if attempt.status == "running":
                ledger.end_attempt(study, trial, attempt, "released", now(session))
        close(session, ask, "cancelled", "The ask was cancelled.")
        _drop_old_cancellations(session, ask)
        return _describe(session, study, ask)


def _drop_old_cancellations(session: Session, latest: Ask) -> None:
    """Those that got no trial cost no budget, so nothing else limits their number."""
    empty = select(Ask.id).where(
        Ask.study_id == latest.study_id,
        Ask.status == "cancelled",
        Ask.id != latest.id,
        ~exists().where(Attempt.ask_id == Ask.id),
    )
    if old := session.scalars(empty.order_by(Ask.created_at.desc()).offset(_KEPT_EMPTY)).all():
        session.execute(delete(Ask).where(Ask.id.in_(old)))


def queued(study: Study) -> Select[Ask]:
    query = select(Ask).where(Ask.study_id == study.id, Ask.status == "queued")
    return query.order_by(Ask.created_at, Ask.id)


def answer_in_order(
    session: Session, study: Study, asks: Sequence[Ask], points: list[bytes]
) -> None:
    """Answers as many asks as waiting trials and the new `points` allow."""
    waiting = _waiting(session, study, sum(ask.count for ask in asks))
    for ask in asks:
        _answer(session, study, ask, waiting, points)
        if ask.status == "queued":
            return


def close(session: Session, ask: Ask, status: AskStatus, reason: str | None) -> None:
    ask.status, ask.reason, ask.progress = status, reason, 1.0
    signals.send(session, ask.id)


def _answer(
    session: Session, study: Study, ask: Ask, waiting: list[Trial], points: list[bytes]
) -> None:
    """Takes what the ask needs from `waiting` and `points`, or nothing if they fall short."""
    if study.pause_reason:
        return close(session, ask, "ready", study.pause_reason)
    trials = waiting[: ask.count]
    needed = ledger.due(study, ask.count - len(trials), points)
    if needed > len(points):
        return None
    del waiting[: ask.count]
    edits.bring_within(study, trials)
    trials += [ledger.open_trial(session, study, points.pop(0)) for _ in range(needed)]
    time = now(session)
    for trial in trials:
        ledger.start_attempt(session, study, trial, ask, time)
    return close(session, ask, "ready", _shortage(study) if len(trials) < ask.count else None)


def _waiting(session: Session, study: Study, count: int) -> list[Trial]:
    query = ledger.trials_of(study, "waiting").limit(count)
    return list(session.scalars(query)) if study.waiting_trials else []


def _attempts(session: Session, ask: Ask) -> list[tuple[Trial, Attempt]]:
    query = select(Trial, Attempt).join(Trial.attempts).where(Attempt.ask_id == ask.id)
    return [(trial, attempt) for trial, attempt in session.execute(query.order_by(Trial.number))]


def _shortage(study: Study) -> str:
    running = f" {study.open_trials} trials have yet to report." if study.open_trials else ""
    return study.pause_reason or f"{study.stop_reason}{running}"


def _describe(session: Session, study: Study, ask: Ask | None) -> AskReply:
    held = _attempts(session, ask) if ask and ask.status != "queued" else []
    done = study.status == "done"
    return AskReply(
        id=ask.id if ask else None,
        status=ask.status if ask else "ready",
        progress=ask.progress if ask else 1.0,
        trials=[describe_held(study, trial, attempt) for trial, attempt in held],
        done=done,
        paused=study.status == "paused",
        paused_by_failures=study.status == "paused" and study.paused_by_failures,
        running_trials=study.running_trials,
        reason=ask.reason if ask else _shortage(study),
        # The more simulators there are, the less often each should poll.
        retry_after=None if held or done else min(1 + study.open_trials / 20, 30),
    )
