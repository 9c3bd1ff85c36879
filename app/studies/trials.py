"""What simulators do with a trial: tell its result, keep its lease, or hand it back."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import select
from sqlalchemy.orm import Session, object_session

from limen_app.errors import ConflictError, InvalidError, NotFoundError
from limen_app.sample_sets import codec, rows
from limen_app.sample_sets.tables import Sample, SampleSet
from limen_app.storage.database import Database
from limen_app.storage.schema import now
from limen_app.studies import ledger
from limen_app.studies.outcomes import Outcome
from limen_app.studies.tables import Attempt, Study, Trial
from limen_app.studies.trial_schemas import (
    AttemptChoice,
    AttemptReply,
    HeldTrial,
    Tell,
    TrialReply,
    TrialStatus,
)

_TOLD = ("completed", "failed")


def tell(database: Database, trial_id: str, body: Tell) -> TrialReply:
    with _locked(database, trial_id) as (session, study, trial):
        sample_set = SampleSet.find(session, study.sample_set_id, lock=True)
        outcome = Outcome.of(body, sample_set, study)
        if body.attempt and _was_dropped(trial, body) and outcome.row is not None and not trial.row:
            ledger.restore_attempt(trial, body.attempt, now(session))
        if _is_repeat(trial, body, outcome):
            return describe(study, trial)
        attempt = _attempt(trial, body)
        if attempt.status in _TOLD:
            earlier = attempt.y if attempt.status == "completed" else "a failure"
            place = "" if outcome.x in (None, trial.point_of(attempt)) else " at another point"
            raise ConflictError(
                f"Attempt {attempt.number} of this trial has already reported {earlier}{place}. "
                "To correct a result, exclude its row and upload the right one."
            )
        attempt.x = outcome.x or attempt.x
        attempt.y, attempt.reason, attempt.details = outcome.y, outcome.reason, body.metadata
        if trial.row is None:
            ledger.move(study, trial, trial.point_of(attempt))
            if outcome.row is not None:
                x = codec.decode([trial.x], len(sample_set.inputs))
                trial.row = rows.append(session, sample_set, x, outcome.row, outcome.noise_sd)
                attempt.is_row = True
        ledger.end_attempt(study, trial, attempt, outcome.status, now(session))
        return describe(study, trial)


def _is_repeat(trial: Trial, body: Tell, outcome: Outcome) -> bool:
    """Without an attempt's number, a repeat is recognised by its content."""
    if body.attempt:
        return outcome.is_on(trial, _attempt(trial, body))
    # After a retry, the same failure is a new one.
    earlier = trial.unforgiven_attempts if outcome.row is None else trial.attempts
    return any(outcome.is_on(trial, attempt) for attempt in earlier)


def heartbeat(database: Database, trial_id: str, body: AttemptChoice) -> HeldTrial:
    """An expired lease comes back to life if nobody else has taken the trial."""
    with _locked(database, trial_id) as (session, study, trial):
        attempt = _attempt(trial, body)
        unclaimed = trial.status in ("waiting", "abandoned") and attempt is trial.attempts[-1]
        revived = attempt.status == "expired" and unclaimed
        if attempt.status == "running" or revived:
            trial.forgiven_attempts = min(trial.forgiven_attempts, attempt.number - 1)
            ledger.renew_lease(study, trial, attempt, now(session))
        return describe_held(study, trial, attempt)


def release(database: Database, trial_id: str, body: AttemptChoice) -> TrialReply:
    with _locked(database, trial_id) as (session, study, trial):
        if not _was_dropped(trial, body) and (attempt := _attempt(trial, body)).status == "running":
            ledger.end_attempt(study, trial, attempt, "released", now(session))
        return describe(study, trial)


def read(database: Database, trial_id: str) -> TrialReply:
    with database.read() as session:
        trial = Trial.find(session, trial_id)
        return describe(Study.find(session, trial.study_id), trial)


def every(database: Database, study_id: str, *statuses: TrialStatus) -> list[TrialReply]:
    """With no statuses, all of the study's trials."""
    with database.read() as session:
        study = Study.find(session, study_id)
        return [describe(study, t) for t in session.scalars(ledger.trials_of(study, *statuses))]


def expire_all_leases(database: Database) -> None:
    overdue = select(Trial.study_id).join(Trial.attempts).where(*ledger.OVERDUE).distinct()
    with database.read() as session:
        study_ids = session.scalars(overdue).all()
    for study_id in study_ids:
        with suppress(NotFoundError), database.write() as session:
            ledger.expire_leases(session, Study.find(session, study_id, lock=True))


def describe(study: Study, trial: Trial) -> TrialReply:
    excluded = _excluded_row(study, trial)
    y = next((attempt.y for attempt in trial.attempts if attempt.is_row), None)
    return TrialReply(
        id=trial.id,
        created_at=trial.created_at,
        study_id=study.id,
        number=trial.number,
        x=codec.coordinates(trial.x, study.sample_set.space),
        status=trial.status,
        y=None if y is None else y | study.sample_set.computed(trial.x),
        row=trial.row,
        excluded=excluded is not None,
        reason=excluded.exclusion_reason if excluded else ledger.loss_reason(trial),
        attempts=[AttemptReply.model_validate(attempt) for attempt in trial.attempts],
    )


def _excluded_row(study: Study, trial: Trial) -> Sample | None:
    if not (trial.row and study.sample_set.excluded_count and (session := object_session(trial))):
        return None
    sample = session.get(Sample, (study.sample_set_id, trial.row))
    return sample if sample and sample.excluded else None


def describe_held(study: Study, trial: Trial, attempt: Attempt) -> HeldTrial:
    x = codec.coordinates(trial.point_of(attempt), study.sample_set.space)
    return HeldTrial(
        **dict(describe(study, trial)) | {"x": x},
        attempt=attempt.number,
        lease_seconds=attempt.lease_seconds,
        lease_expires_at=attempt.lease_expires_at,
    )


@contextmanager
def _locked(database: Database, trial_id: str) -> Iterator[tuple[Session, Study, Trial]]:
    with database.write() as session:
        # The trial is read only once its study is locked, so that it cannot be stale.
        owner = select(Trial.study_id).where(Trial.id == trial_id).scalar_subquery()
        locking = select(Study).where(Study.id == owner).with_for_update(key_share=True)
        study = session.scalar(locking) if trial_id.isprintable() else None
        trial = Trial.find(session, trial_id)
        assert study is not None
        yield session, study, trial


def _attempt(trial: Trial, choice: AttemptChoice) -> Attempt:
    if choice.attempt is None:
        untold = [attempt for attempt in trial.attempts if attempt.status not in _TOLD]
        return (untold or trial.attempts)[-1]
    if choice.attempt > trial.attempt_count:
        raise InvalidError(f"attempt: this trial has had only {trial.attempt_count}.")
    if _was_dropped(trial, choice):
        raise ConflictError(
            f"Attempt {choice.attempt} of this trial ended long ago, and is no longer kept."
        )
    return next(attempt for attempt in trial.attempts if attempt.number == choice.attempt)


def _was_dropped(trial: Trial, choice: AttemptChoice) -> bool:
    if choice.attempt is None or choice.attempt > trial.attempt_count:
        return False
    return all(attempt.number != choice.attempt for attempt in trial.attempts)
