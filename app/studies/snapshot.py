"""A study at one moment, in the arrays that `core` works on."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app import limits
from app.sample_sets import points, rows
from app.storage.archive import pack, unpack
from app.studies import asks
from app.studies.tables import Analysis, Study, Trial
from core.arrays import Array
from core.designs import initial_points
from core.excursion.estimate import estimate_measure
from core.excursion.model import ExcursionModel, Tuning, enough_to_steer, retune
from core.excursion.search import next_points
from core.progress import Progress
from core.samples import FEWEST_SAMPLES, Samples

_POINTS_PER_JOB = 64  # asks beyond these wait for the next job, and its fresher results


@dataclass(frozen=True)
class Snapshot:
    study: Study
    revision: int
    seen: rows.Rows
    unfinished: dict[str, Array]  # the points of trials with no row, by status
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
        sample_set, statuses = study.sample_set, ("running", "waiting", "failed", "abandoned")
        query = select(Trial.status, Trial.x).where(
            Trial.study_id == study.id, Trial.status.in_(statuses)
        )
        trials = session.execute(query.order_by(Trial.number)).all()
        unfinished = {
            status: points.decode([x for s, x in trials if s == status], len(sample_set.inputs))
            for status in statuses
        }
        demand = min(max(0, asked - len(unfinished["waiting"])), study.budget_left)
        # Hyperparameters that an excluded row has bent are no place to start from.
        fresh = study.warm_start_exclusions == sample_set.exclusion_changes
        return cls(
            study=study,
            revision=study.revision,
            seen=rows.load_current(session, sample_set),
            unfinished={key: sample_set.space.to_unit(x) for key, x in unfinished.items()},
            warm_start=study.warm_start if fresh else None,
            ask_ids=ask_ids,
            demand=0 if study.pause_reason else demand,
        )

    def next_points(self, progress: Progress) -> list[bytes]:
        study, space = self.study, self.study.sample_set.space
        pending = np.vstack(list(self.unfinished.values()))
        filling = min(self.demand, max(0, study.initial_size - study.spent))
        if not enough_to_steer(self._samples):
            filling = self.demand
        chosen = initial_points(
            taken=np.vstack([space.to_unit(self.seen.x), pending]),
            count=filling,
            planned=0 if study.starting_rows else study.initial_size,
            handed_out=study.trial_count,
            seed=study.seed,
        )
        if steered := self.demand - filling:
            rng = np.random.default_rng([study.seed, study.trial_count])
            pending = np.vstack([pending, chosen])
            best = next_points(self._model, study.criterion, pending, steered, rng, progress)
            chosen = np.vstack([chosen, best])
        return points.encode(space.from_box(chosen))

    def new_warm_start(self) -> bytes | None:
        steered = enough_to_steer(self._samples) and "_tuning" in vars(self)
        return pack(self._tuning) if steered else None

    def analyse(self) -> Analysis:
        analysis = Analysis(study_id=self.study.id, revision=self.revision)
        analysis.estimate = analysis.archive = analysis.error = None
        if len(self._samples) < FEWEST_SAMPLES:
            analysis.error = (
                f"An estimate needs results at {FEWEST_SAMPLES} or more distinct points, "
                f"and the study has {len(self._samples)}."
            )
            return analysis
        estimate = estimate_measure(self._model, np.random.default_rng(self.study.seed))
        analysis.estimate = {**asdict(estimate), "sample_count": len(self._samples)}
        analysis.archive = pack(self._model)
        return analysis

    @cached_property
    def _samples(self) -> Samples:
        sample_set = self.study.sample_set
        values = self.study.sign * self.seen.y[:, sample_set.output_index(self.study.output)]
        return Samples.merge(sample_set.space.to_unit(self.seen.x), values)

    @cached_property
    def _tuning(self) -> Tuning:
        return retune(self._samples, unpack(self.warm_start) if self.warm_start else None)

    @cached_property
    def _model(self) -> ExcursionModel:
        if len(self._samples) > limits.SAMPLES_PER_MODEL:
            raise ValueError(f"A study's model takes at most {limits.SAMPLES_PER_MODEL:,} samples.")
        threshold = self.study.sign * self.study.threshold
        return ExcursionModel.condition(self._samples, threshold, self._tuning)
