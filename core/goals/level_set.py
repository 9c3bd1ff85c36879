"""The goal of finding where conditions on the outputs hold, and the measure of that set."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, Mask
from limen_core.criteria import bichon
from limen_core.criteria.criterion import Target
from limen_core.goals.event import Event
from limen_core.goals.extrapolation import probe, unreached_measure
from limen_core.goals.goal import Estimate, Goal
from limen_core.goals.random_set import CrashSide, RandomSet
from limen_core.goals.set_estimate import estimate_set
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.partition import Partition


@dataclass(frozen=True)
class LevelSet(Goal):
    """Excursion set estimation. Where inputs have distributions, it is reliability analysis.

    `estimate_set` describes the estimate. Source: Bect et al. (2012).
    """

    default_criterion = bichon.DEFAULT

    event: Event
    crash_side: CrashSide = "unknown"  # where the points that crash belong
    confidence: float = 0.95  # of the conservative set

    @property
    def outputs(self) -> list[int]:
        return self.event.outputs

    @property
    def partitions(self) -> list[Partition]:
        return self.event.partitions

    @property
    def placeholder_ends(self) -> tuple[int, ...]:
        return -1, 1

    def targets(self, posterior: Posterior) -> list[Target]:
        return self.random_set(posterior).contours

    def probe(
        self, posterior: Posterior, history: History, domain: Domain, rng: Generator
    ) -> Array | None:
        coverage, to_points = self.random_set(posterior).coverage, domain.measure.space.to_points
        return probe(lambda x: coverage(to_points(x)), history.taken, domain, rng)

    def estimate(
        self, posterior: Posterior, history: History, measure: Measure, rng: Generator
    ) -> Estimate:
        return estimate_set(self.random_set(posterior), measure, history.x, self.confidence, rng)

    def awaiting(
        self, probe: Array, posterior: Posterior, estimate: Estimate, runs: Array, measure: Measure
    ) -> Estimate:
        points = measure.space.to_points(np.vstack([probe, runs]))
        inside = self.random_set(posterior).coverage(points).inside >= 0.5
        doubt = unreached_measure(measure, runs[inside[1:] == inside[0]], probe)
        if not inside[0]:
            upper = max(estimate["upper"], estimate["probability"] + doubt)
            return {**estimate, "upper": min(1.0, upper)}
        lower = max(0.0, min(estimate["lower"], estimate["probability"] - doubt))
        sure = estimate["conservative"] | {
            "measure": min(lower, estimate["conservative"]["measure"])
        }
        return {**estimate, "lower": lower, "conservative": sure}

    def is_precise(self, posterior: Posterior, estimate: Estimate, precision: float) -> bool:
        """Relative to the rarer of the set and its complement, once a threshold is crossed."""
        crossed = self.random_set(posterior).crossed
        rarer = min(estimate["probability"], 1 - estimate["probability"])
        return crossed and 0 < (estimate["upper"] - estimate["lower"]) / 2 <= precision * rarer

    def classify(
        self, posterior: Posterior, estimate: Estimate, points: Array
    ) -> dict[str, Array | Mask]:
        coverage = (random_set := self.random_set(posterior)).coverage(points)
        assurance = random_set.assurance(points, coverage)
        within = (np.abs(points - 0.5) <= 0.5 + 1e-9).all(axis=1)  # the bounds
        return {
            "inside": coverage.inside >= 0.5,
            "probability": coverage.inside,
            "vorobev": coverage.inside >= estimate["vorobev"]["level"],
            "conservative": assurance * within > estimate["conservative"]["level"],
            "crash_probability": coverage.crashing,
        }

    def random_set(self, posterior: Posterior) -> RandomSet:
        return RandomSet(self.event, self.crash_side, posterior)
