"""One step of a study: from its history to a model, the next points and an estimate."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np

from core.arrays import Array
from core.excursion.crashes import CrashRegion
from core.excursion.criteria import CRITERIA
from core.excursion.estimate import Estimate, estimate_set
from core.excursion.event import Event, Goal
from core.excursion.filling import gap_points, planned_points, without_repeats
from core.excursion.measure import Measure
from core.excursion.model import ExcursionModel, Gauge
from core.excursion.optimum import OptimumModel
from core.excursion.response import Candidate, Response, Tuning, retune, rough_rival
from core.excursion.search import Search
from core.excursion.sides import judge_by_sides
from core.excursion.targets import StudyModel, targets_of
from core.placeholders import tamed
from core.progress import Progress, ignore
from core.samples import Samples

_NEGLIGIBLE_ODDS = 0.01


@dataclass(frozen=True)
class History:
    x: Array
    y: Array  # (rows, outputs), with NaN for a gap
    noise_sd: Array
    pending: Array  # x that is running, or was given up on
    crashed: Array


@dataclass(frozen=True)
class Learner:
    goal: Goal
    measure: Measure
    history: History
    warm_start: list[Tuning] | None = None  # an earlier step's `tunings`

    @cached_property
    def samples(self) -> list[Samples]:
        """For each output that the goal watches."""
        past, points = self.history, self.measure.space.to_unit(self.history.x)
        goal = self.goal
        merged = [Samples.merge(points, past.y[:, j], past.noise_sd[:, j]) for j in goal.outputs]
        if isinstance(goal, Event):
            return list(map(tamed, merged, [partition.cuts for partition in goal.partitions]))
        return [tamed(merged[0], np.empty(0), ends=(goal.sign,))]

    @property
    def can_steer(self) -> bool:
        """Until the results vary, and outnumber a plane's coefficients, filling space is better."""
        enough = min(map(len, self.samples)) >= self.measure.dimension + 2
        return enough and any(np.ptp(samples.values) for samples in self.samples)

    @cached_property
    def tunings(self) -> list[Tuning]:
        return list(map(retune, self.samples, self._centres, self.warm_start or repeat(None)))

    @cached_property
    def model(self) -> StudyModel:
        responses = list(map(Response.condition, self.samples, self._chosen))
        crashes = None
        if len(self.history.crashed):
            crashed = self.measure.space.to_unit(self.history.crashed)
            crashes = CrashRegion.fit(crashed, self.samples[0].points)
        if isinstance(self.goal, Event):
            gauges = map(Gauge, responses, self.goal.partitions)
            sides = list(map(judge_by_sides, self.samples, gauges))
            return ExcursionModel(self.goal, responses, sides, crashes)
        return OptimumModel(self.goal, responses, crashes)

    def fill(self, count: int, planned: int, handed_out: int, seed: int) -> Array:
        """The next points of a Latin hypercube of `planned` points, then points in its gaps."""
        past, rng = self.history, np.random.default_rng([seed, handed_out])
        taken = np.vstack([past.x, past.pending, past.crashed])
        x = taken[:0]
        if not count:
            return x
        if handed_out < planned:
            x = planned_points(self.measure, planned, seed)[handed_out : handed_out + count]
        if len(x) < count:
            x = np.vstack([x, gap_points(self.measure, np.vstack([taken, x]), count - len(x), rng)])
        return without_repeats(self.measure, x, taken, rng)

    def steer(
        self,
        criterion: str,
        count: int,
        rng: np.random.Generator,
        alongside: Array | None = None,
        progress: Progress = ignore,
    ) -> Array:
        """`alongside` are points about to be handed out with these."""
        past, extra = self.history, [] if alongside is None else [alongside]
        # A point that crashed will never report, but counting it as pending moves the search on.
        pending = np.vstack([past.pending, past.crashed, *extra])
        taken = np.vstack([past.x, pending])
        if not targets_of(self.model):
            return gap_points(self.measure, taken, count, rng)
        x = Search(self.model, self.measure, CRITERIA[criterion], rng).points(
            pending, count, progress
        )
        # Noise that is only inferred may be a jump, and a repeat would then teach nothing.
        noisy = any(samples.noisy for samples in self.samples)
        return without_repeats(self.measure, x, pending if noisy else taken, rng)

    def estimate(self, confidence: float, rng: np.random.Generator) -> Estimate:
        """For a set. `confidence` is that of its conservative part."""
        model = self.model
        assert isinstance(model, ExcursionModel)
        rivals = list(map(rough_rival, self.samples, self._centres, self._chosen))
        responses = [
            Response.condition(samples, rival) if odds > _NEGLIGIBLE_ODDS else own
            for samples, own, (rival, odds) in zip(
                self.samples, model.responses, rivals, strict=True
            )
        ]
        odds = max(odds for _, odds in rivals)
        share = odds / 2 if odds > _NEGLIGIBLE_ODDS else 0.0
        sceptic = replace(model, responses=responses)
        return estimate_set(model, sceptic, share, self.measure, confidence, rng)

    def best_row(self) -> tuple[int, float, float]:
        """For an extreme: the best point's index in the history, its result and its mean."""
        assert isinstance(self.model, OptimumModel)
        (best, mean), y = self.model.incumbent(), self.history.y[:, self.goal.outputs[0]]
        there = (self.measure.space.to_unit(self.history.x) == self.samples[0].points[best]).all(
            axis=1
        )
        index = int(np.argmax(there & ~np.isnan(y)))
        return index, float(y[index]), float(self.model.responses[0].warp.inverse(np.array(mean)))

    @property
    def _chosen(self) -> list[Candidate]:
        return [tuning.ranked[0] for tuning in self.tunings]

    @property
    def _centres(self) -> list[float | None]:
        if isinstance(self.goal, Event):
            return [float(partition.cuts.mean()) for partition in self.goal.partitions]
        return [None]
