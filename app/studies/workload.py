"""What one job finds to do for a study, read in one transaction."""

from dataclasses import dataclass, replace
from typing import Self

from sqlalchemy import and_, func, or_, select
from sqlalchemy.orm import Session

from limen_app import limits
from limen_app.sample_sets import codec, crashes, rows
from limen_app.sample_sets.tables import SampleSet
from limen_app.studies import asks, edits, history
from limen_app.studies.question import Question
from limen_app.studies.snapshot import Snapshot
from limen_app.studies.tables import Analysis, Study, Trial
from limen_core.arrays import Array

_POINTS_PER_JOB = 64  # asks beyond these wait for the next job, and its fresher results
# A model's memory grows as outputs × points². This is 2,000 points of one output, or 450 of 20.
_LARGE = 4_000_000


@dataclass(frozen=True)
class Workload:
    """A snapshot to compute from, and what is needed to store its results."""

    study: Study
    snapshot: Snapshot
    ask_ids: list[str]
    rival_trials: dict[str, int]  # how many each other study of the set had
    past_step: bool = False  # the snapshot is a step of the history, which nothing else wants
    outgrown: str | None = None  # why the set's latest rows cannot be modelled

    @classmethod
    def read(cls, session: Session, study: Study) -> Self:
        ask_ids, asked = _queued_asks(session, study)
        rival_trials = _rival_trials(session, study)
        seen = rows.load_current(session, study.sample_set)
        # Hyperparameters that an excluded row has bent are no place to start from.
        fresh = study.warm_start_exclusions == study.sample_set.exclusion_changes
        snapshot = Snapshot(
            question=Question.of(study),
            last_row=study.sample_set.row_count,
            seen=seen,
            pending=_pending(session, study),
            crashed=crashes.load(session, study.sample_set),
            warm_start=study.warm_start if fresh else None,
            precise_since=study.precise_since,
            handed_out=study.trial_count,
            cost_left=study.budget - study.spent,
            demand=_demand(study, asked) if ask_ids else None,
            judge=study.stop_in_doubt,
            analyse=study.wanted_revision is not None,
        )
        work = cls(study, snapshot, ask_ids, rival_trials)
        if not (ask_ids or snapshot.analyse):
            return work._for_history(session)
        return work._within_limit(session)

    @property
    def is_large(self) -> bool:
        if not (self.snapshot.analyse or self.snapshot.demand):
            return False
        most = int((_LARGE / len(self.study.watched_outputs)) ** 0.5)
        return self._has_more_points_than(most)

    def exclusions_changed(self, session: Session) -> bool:
        """Since the snapshot. Locks the set, so that they cannot until the caller commits."""
        latest = SampleSet.find(session, self.study.sample_set_id, lock=True)
        return latest.exclusion_changes != self.study.sample_set.exclusion_changes

    def rival_points_since(self, session: Session) -> list[bytes]:
        """What other studies have handed out. Locks the set, so that they take turns to look."""
        SampleSet.find(session, self.study.sample_set_id, lock=True)
        newer = [
            and_(Trial.study_id == rival, Trial.number > known)
            for rival, count in _rival_trials(session, self.study).items()
            if count > (known := self.rival_trials.get(rival, 0))
        ]
        return list(session.scalars(select(Trial.x).where(or_(*newer)))) if newer else []

    def _for_history(self, session: Session) -> Self:
        """One step for each job, which gives way to any ask."""
        missing = history.missing_rows(session, self.study) if self.study.history_wanted else []
        if not missing:
            return replace(self, snapshot=replace(self.snapshot, judge=False))
        work = self._analysing(session, missing[-1])
        then = replace(work.snapshot.question, **edits.undone(session, self.study, missing[-1]))
        work = replace(work, snapshot=replace(work.snapshot, question=then), past_step=True)
        return work._refused() if work._has_more_points_than(limits.SAMPLES_PER_MODEL) else work

    def _within_limit(self, session: Session) -> Self:
        if not self._has_more_points_than(limits.SAMPLES_PER_MODEL):
            return self
        refused, analysis = self._refused(), session.get(Analysis, self.study.id)
        fitting = int(self.snapshot.seen.numbers[limits.SAMPLES_PER_MODEL - 1])
        own = select(func.max(Trial.row)).where(
            Trial.study_id == self.study.id, Trial.row <= fitting
        )
        last_own, last = session.scalar(own), analysis.estimate if analysis else None
        if not self.snapshot.analyse or (last and last["last_row"] >= (last_own or 0)):
            return refused
        # Nobody looked after the study's last result, so find the answer that it had then.
        work = self._analysing(session, last_own or fitting)
        return replace(work, outgrown=refused.outgrown)

    def _analysing(self, session: Session, last_row: int) -> Self:
        earlier = crashes.count_before(session, self.study.sample_set, last_row)
        past = self.snapshot.as_of(last_row, earlier)
        return replace(self, snapshot=replace(past, demand=None, judge=False, analyse=True))

    def _refused(self) -> Self:
        reason = (
            f"A study's model takes at most {limits.SAMPLES_PER_MODEL:,} samples at distinct "
            "points, and the set now has more. Exclude some rows to go on."
        )
        idle = replace(self.snapshot, demand=None, judge=False, analyse=False)
        return replace(self, snapshot=idle, outgrown=reason)

    def _has_more_points_than(self, count: int) -> bool:
        seen, column_of = self.snapshot.seen, self.study.sample_set.output_index
        return len(seen.x) > count and any(
            seen.distinct_points(column_of(name)) > count for name in self.study.watched_outputs
        )


def _queued_asks(session: Session, study: Study) -> tuple[list[str], int]:
    """The first few, and how many points they want."""
    ids, count = [], 0
    for ask in session.scalars(asks.queued(study).limit(_POINTS_PER_JOB)):
        if count < _POINTS_PER_JOB:
            ids.append(ask.id)
            count += ask.count
    return ids, count


def _demand(study: Study, asked: int) -> int:
    return 0 if study.pause_reason else min(max(0, asked - study.waiting_trials), study.budget_left)


def _rival_trials(session: Session, study: Study) -> dict[str, int]:
    query = select(Study.id, Study.trial_count).where(
        Study.sample_set_id == study.sample_set_id, Study.id != study.id
    )
    return {rival: count for rival, count in session.execute(query)}  # noqa: C416


def _pending(session: Session, study: Study) -> Array:
    """The points that any study of the set has taken, and that have not reported."""
    query = (
        select(Trial.x)
        .join(Study)
        .where(
            Study.sample_set_id == study.sample_set_id,
            Trial.status.in_(["running", "waiting", "abandoned"]),
        )
        .order_by(Study.created_at, Study.id, Trial.number)
    )
    return codec.decode(list(session.scalars(query)), len(study.inputs))
