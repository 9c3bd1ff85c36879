"""A study at one moment, in the arrays that `core` works on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app import limits
from app.sample_sets import codec, rows
from app.storage.archive import pack, unpack
from app.studies import asks, question
from app.studies.estimate_schemas import BestPoint, EstimateReply
from app.studies.tables import Study, Trial
from core.arrays import Array
from core.excursion.estimate import Estimate
from core.excursion.learner import History, Learner
from core.excursion.model import ExcursionModel
from core.progress import Progress
from core.samples import FEWEST_SAMPLES

_POINTS_PER_JOB = 64  # asks beyond these wait for the next job, and its fresher results


@dataclass(frozen=True)
class Plan:
    points: list[bytes]
    warm_start: bytes | None = None
    precise: bool | None = None  # whether the estimate met the study's precision, if checked


@dataclass(frozen=True)
class Snapshot:
    study: Study
    last_row: int
    seen: rows.Rows
    pending: Array
    crashed: Array
    warm_start: bytes | None
    ask_ids: list[str]
    demand: int

    @classmethod
    def take(cls, session: Session, study: Study) -> Self:
        ask_ids, asked = [], 0
        for ask in session.scalars(asks.queued(study).limit(_POINTS_PER_JOB)):
            if asked < _POINTS_PER_JOB:
                ask_ids.append(ask.id)
                asked += ask.count
        sample_set, statuses = study.sample_set, ("running", "waiting", "abandoned", "failed")
        query = select(Trial.status, Trial.x).where(
            Trial.study_id == study.id, Trial.status.in_(statuses)
        )
        trials = session.execute(query.order_by(Trial.number)).all()
        x = codec.decode([x for _, x in trials], len(sample_set.inputs))
        failed = np.array([status == "failed" for status, _ in trials], dtype=bool)
        demand = min(max(0, asked - study.waiting_trials), study.budget_left)
        # Hyperparameters that an excluded row has bent are no place to start from.
        fresh = study.warm_start_exclusions == sample_set.exclusion_changes
        return cls(
            study=study,
            last_row=sample_set.row_count,
            seen=rows.load_current(session, sample_set),
            pending=x[~failed],
            crashed=x[failed],
            warm_start=study.warm_start if fresh else None,
            ask_ids=ask_ids,
            demand=0 if study.pause_reason else demand,
        )

    def as_of(self, last_row: int, crashes: int) -> Self:
        """The study when the set ended at `last_row`, with its first few crashes."""
        kept = self.seen.numbers <= last_row
        seen = rows.Rows(*(column[kept] for column in vars(self.seen).values()))
        crashed = self.crashed[:crashes]
        return replace(self, last_row=last_row, seen=seen, crashed=crashed, warm_start=None)

    @cached_property
    def learner(self) -> Learner:
        history = History(self.seen.x, self.seen.y, self.seen.noise_sd, self.pending, self.crashed)
        warm_start = unpack(self.warm_start) if self.warm_start else None
        learner = Learner(
            question.goal_of(self.study), question.measure_of(self.study), history, warm_start
        )
        if max(map(len, learner.samples)) > limits.SAMPLES_PER_MODEL:
            raise ValueError(f"A study's model takes at most {limits.SAMPLES_PER_MODEL:,} samples.")
        return learner

    @property
    def sample_count(self) -> int:
        return min(map(len, self.learner.samples))

    def plan(self, progress: Progress) -> Plan:
        study = self.study
        if not self.demand:
            return Plan([])
        filling = min(self.demand, max(0, study.initial_size - study.spent))
        if not self.learner.can_steer:
            filling = self.demand
        planned = 0 if study.starting_rows else study.initial_size
        x = self.learner.fill(filling, planned, study.trial_count, study.seed)
        if filling == self.demand:
            return Plan(codec.encode(x))
        rng = np.random.default_rng([study.seed, study.trial_count])
        steered = self.learner.steer(study.criterion, self.demand - filling, rng, x, progress)
        precise = self._set_estimate.is_within(study.precision) if study.precision else None
        return Plan(codec.encode(np.vstack([x, steered])), pack(self.learner.tunings), precise)

    def estimate(self) -> EstimateReply | None:
        """None if there are too few results."""
        if self.sample_count < FEWEST_SAMPLES:
            return None
        model, basis = (
            self.learner.model,
            {"sample_count": self.sample_count, "last_row": self.last_row},
        )
        if isinstance(model, ExcursionModel):
            found = self._set_estimate
            return EstimateReply(**basis, **vars(found), reliability_index=found.reliability_index)
        index, y, mean = self.learner.best_row()
        x = codec.coordinates(codec.encode(self.seen.x[[index]])[0], self.study.sample_set.space)
        return EstimateReply(
            **basis, best=BestPoint(row=self.seen.numbers[index], x=x, y=y, mean=mean)
        )

    @cached_property
    def _set_estimate(self) -> Estimate:
        return self.learner.estimate(self.study.confidence, np.random.default_rng(self.study.seed))
