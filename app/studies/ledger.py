"""The life of a trial. Callers hold the study's lock.

An attempt runs until it is completed, fails, is released or its lease expires, and may still bring
a result after that. A trial's status follows from its attempts.
"""

import logging
from bisect import insort
from collections.abc import Iterable

from sqlalchemy import Select, delete, exists, select
from sqlalchemy.orm import Session, object_session

from limen_app.sample_sets import codec, crashes
from limen_app.storage.schema import Now
from limen_app.studies.tables import Ask, Attempt, Study, Trial
from limen_app.studies.trial_schemas import AttemptStatus, TrialStatus
from limen_core.fidelity.levels import most_runs

logger = logging.getLogger(__name__)

KEPT_ATTEMPTS = 10
OPEN = ("running", "waiting")
LOST: tuple[TrialStatus, ...] = ("failed", "abandoned")
OVERDUE = Attempt.status == "running", Attempt.lease_expires_at <= Now()
# Losses in a row that pause a study, before and after the simulator has shown that it can work.
_FIRST_STREAK, _LATER_STREAK = 5, 10


def open_trial(session: Session, study: Study, x: bytes) -> Trial:
    _charge(study, x)
    study.trial_count += 1
    study.waiting_trials += 1
    trial = Trial(study_id=study.id, number=study.trial_count, x=x, status="waiting")
    trial.attempts, trial.forgiven_attempts = [], 0
    session.add(trial)
    return trial


def due(study: Study, wanted: int, points: list[bytes]) -> int:
    """How many new trials an ask is to get. Dear `points` may use up a budget of cost sooner."""
    most, space, left = min(wanted, study.budget_left), study.space, study.budget - study.spent
    for count, level in enumerate(space.levels(codec.decode(points[:most], len(space.inputs))), 1):
        if not most_runs(space.costs, left := left - space.costs[level]):
            return count
    return most


def start_attempt(session: Session, study: Study, trial: Trial, ask: Ask, time: float) -> None:
    attempt = Attempt(
        number=trial.attempt_count + 1,
        ask_id=ask.id,
        worker=ask.worker,
        started_at=time,
        lease_seconds=ask.lease_seconds,
    )
    trial.attempts.append(attempt)
    renew_lease(study, trial, attempt, time)
    _drop_old_attempts(session, trial)


def _drop_old_attempts(session: Session, trial: Trial) -> None:
    """A trial may be handed back for ever, so old attempts go unless its status rests on them."""
    dropped = [
        attempt
        for attempt in trial.attempts[:-KEPT_ATTEMPTS]
        if attempt.status == "released" or attempt.number <= trial.forgiven_attempts
    ]
    if dropped:
        trial.attempts = [attempt for attempt in trial.attempts if attempt not in dropped]
        session.flush()
        unused = ~exists().where(Attempt.ask_id == Ask.id)
        session.execute(delete(Ask).where(Ask.id.in_({a.ask_id for a in dropped}), unused))


def restore_attempt(trial: Trial, number: int, time: float) -> Attempt:
    """Stands in for one that was dropped, and has brought the trial's result after all."""
    attempt = Attempt(
        number=number, status="released", started_at=time, lease_seconds=0, lease_expires_at=time
    )
    insort(trial.attempts, attempt, key=lambda other: other.number)
    return attempt


def renew_lease(study: Study, trial: Trial, attempt: Attempt, time: float) -> None:
    attempt.status, attempt.ended_at = "running", None
    attempt.lease_expires_at = time + attempt.lease_seconds
    _update(study, trial)


def end_attempt(
    study: Study, trial: Trial, attempt: Attempt, status: AttemptStatus, time: float
) -> None:
    attempt.status, attempt.ended_at = status, time
    logger.info(
        "%s trial %d.%d on %r %s", study.id, trial.number, attempt.number, attempt.worker, status
    )
    _update(study, trial)


def move(study: Study, trial: Trial, x: bytes) -> None:
    """Gives the trial the point that was really run. Each attempt keeps the one that it had."""
    if x != trial.x:
        for attempt in trial.attempts:
            attempt.x = trial.point_of(attempt)
        _charge(study, trial.x, times=-1)
        _charge(study, x)
        trial.x = x


def _charge(study: Study, x: bytes, times: int = 1) -> None:
    if study.cost_spent is not None:
        study.cost_spent += times * study.space.cost(codec.decode([x], len(study.inputs)))


def expire_leases(session: Session, study: Study) -> None:
    overdue = (
        select(Trial, Attempt).join(Trial.attempts).where(Trial.study_id == study.id, *OVERDUE)
    )
    for trial, attempt in session.execute(overdue).all():
        end_attempt(study, trial, attempt, "expired", attempt.lease_expires_at)


def retry_lost(session: Session, study: Study) -> None:
    _retry(study, session.scalars(trials_of(study, *LOST)).all())


def retry_streak(session: Session, study: Study) -> None:
    """The losses since the last result, if they are a run and not one crash."""
    if len(streak := session.scalars(_streak(study, study.completed_trials)).all()) > 1:
        _retry(study, streak)


def _streak(study: Study, after: int) -> Select[Trial]:
    return trials_of(study, *LOST).where(Trial.lost_after == after)


def _retry(study: Study, trials: Iterable[Trial]) -> None:
    for trial in trials:
        trial.forgiven_attempts = trial.attempt_count
        _update(study, trial)


def trials_of(study: Study, *statuses: TrialStatus) -> Select[Trial]:
    query = select(Trial).where(Trial.study_id == study.id).order_by(Trial.number)
    return query.where(Trial.status.in_(statuses)) if statuses else query


def loss_reason(trial: Trial) -> str | None:
    if trial.status == "failed":
        return next(a.reason for a in reversed(trial.attempts) if a.status == "failed")
    return "Its leases kept expiring with no result." if trial.status == "abandoned" else None


def _status(study: Study, trial: Trial) -> TrialStatus:
    statuses = [attempt.status for attempt in trial.unforgiven_attempts]
    if trial.row is not None:
        return "completed"
    if "running" in statuses:
        return "running"
    if "failed" in statuses:
        return "failed"
    return "abandoned" if statuses.count("expired") >= study.max_attempts else "waiting"


def _update(study: Study, trial: Trial) -> None:
    before, trial.status = trial.status, _status(study, trial)
    session = object_session(trial)
    assert session
    if trial.status == "failed":
        crashes.record(session, study.sample_set_id, trial.id, trial.x, loss_reason(trial))
    elif before == "failed":
        crashes.withdraw(session, study.sample_set_id, trial.id)
    if trial.status == before:
        return
    study.running_trials += (trial.status == "running") - (before == "running")
    study.waiting_trials += (trial.status == "waiting") - (before == "waiting")
    if trial.status == "completed":
        _retry_if_mended(session, study, trial)
        study.completed_trials += 1
        study.failure_streak = 0
        # Crashes often report sooner than results do, so a result lifts the pause that they caused.
        if study.paused_by_failures:
            study.pause_reason, study.paused_by_failures = None, False
    elif trial.status in LOST and before in OPEN:
        _count_loss(study, trial)


def _retry_if_mended(session: Session, study: Study, completed: Trial) -> None:
    """A result that ends a long run of failures has one tried again. If that works, so are all."""
    first_time = Trial.forgiven_attempts == 0
    if completed.forgiven_attempts and completed.lost_after is not None:
        _retry(study, session.scalars(_streak(study, completed.lost_after).where(first_time)).all())
    if study.failure_streak >= _FIRST_STREAK:
        one = _streak(study, study.completed_trials).where(first_time).limit(1)
        _retry(study, session.scalars(one).all())


def _count_loss(study: Study, trial: Trial) -> None:
    trial.lost_after = study.completed_trials
    study.failure_streak += 1
    limit = _LATER_STREAK if study.completed_trials else _FIRST_STREAK
    if study.failure_streak >= limit and not study.pause_reason:
        study.paused_by_failures = True
        study.pause_reason = (
            f"Paused because {study.failure_streak} runs in a row failed. Mend the simulator, "
            "then resume the study, which runs them again. "
            f"The last reason was: {loss_reason(trial)}"
        )
        logger.warning("%s: %r", study.id, study.pause_reason)
