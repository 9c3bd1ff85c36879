"""The other side of a study's set, from the same posterior."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from core.arrays import TINY, Array
from core.goals.level_set import LevelSet
from core.goals.random_set import Coverage, CrashSide, RandomSet
from core.integration.integrand import LogValues
from core.posterior.study import Posterior

_OPPOSITE: dict[CrashSide, CrashSide] = {"inside": "outside", "outside": "inside"}


@dataclass(frozen=True)
class Complement(LevelSet):
    """Where the event does not hold. Its fields, `crash_side` too, are those of the set itself."""

    @classmethod
    def of(cls, goal: LevelSet) -> Self:
        return cls(**vars(goal))

    def random_set(self, posterior: Posterior) -> RandomSet:
        return _Outside(**vars(super().random_set(posterior)))


@dataclass(frozen=True)
class _Outside(RandomSet):
    def coverage(self, points: Array) -> Coverage:
        return _opposite(super().coverage(points))

    def draw(self, points: Array, count: int, rng: Generator) -> Coverage:
        return _opposite(super().draw(points, count, rng))

    def possibly_inside(self, points: Array) -> LogValues:
        """Far from here a probability of 1 − p has no digits left, so the boundary is the guide."""
        chances = self.coverage(points).counting_crashes("inside")
        distance = np.where(chances > 1e-3, 0, self.possibly_misclassified(points).distance)
        return LogValues(np.log(np.maximum(chances, TINY)), distance)


def _opposite(coverage: Coverage) -> Coverage:
    side = _OPPOSITE.get(coverage.crash_side, "unknown")
    return replace(coverage, passing=1 - coverage.passing, crash_side=side)
