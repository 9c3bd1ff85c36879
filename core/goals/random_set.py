"""The set where an event holds, as the posterior sees it."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import mul
from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy.special import log_ndtr

from core.arrays import Array
from core.constants import PLAUSIBLE_SDS
from core.criteria.criterion import Target
from core.fast import cached_property
from core.goals.event import Event
from core.integration.integrand import LogValues, everywhere
from core.posterior.output import OutputPosterior
from core.posterior.study import Posterior

CrashSide = Literal["unknown", "inside", "outside"]

# The kernel and its parameters are estimates too, so each draw scales σ as Student's t would.
_DEGREES_OF_FREEDOM = 4


@dataclass(frozen=True)
class Coverage:
    """Probabilities at points (m,), or the 0s and 1s of k joint draws (k, m)."""

    passing: Array  # that the outputs meet the conditions
    crashing: Array  # that the simulator crashes there
    crash_side: CrashSide

    def counting_crashes(self, side: CrashSide) -> Array:
        """Of being in the set, with crashes on `side` unless the user has said where they are."""
        side = side if self.crash_side == "unknown" else self.crash_side
        if side == "unknown":  # the outputs' extrapolation decides
            return self.passing
        return self.passing * (1 - self.crashing) + self.crashing * (side == "inside")

    @property
    def inside(self) -> Array:
        return self.counting_crashes("unknown")

    @property
    def surely_inside(self) -> Array:
        """With no credit for crashes of unknown side."""
        return self.counting_crashes("outside")


@dataclass(frozen=True)
class RandomSet:
    """The outputs' excursion sets and the crash region, combined. Methods take points (m, d)."""

    event: Event
    crash_side: CrashSide
    posterior: Posterior

    def coverage(self, points: Array) -> Coverage:
        outputs, crashes = self.posterior.outputs, self.posterior.crashes
        passing = self.event.combine([np.exp(output.coverage(points).log) for output in outputs])
        crashing = np.exp(crashes.coverage(points).log) if crashes else np.zeros(len(points))
        return Coverage(passing.clip(max=1), crashing, self.crash_side)

    def draw(self, points: Array, count: int, rng: Generator) -> Coverage:
        outputs, crashes = self.posterior.outputs, self.posterior.crashes
        factors = np.sqrt(_DEGREES_OF_FREEDOM / rng.chisquare(_DEGREES_OF_FREEDOM, count))
        passing = self.event.combine([output.draw(points, factors, rng) for output in outputs])
        crashing = 1.0 * crashes.draw(points, factors, rng) if crashes else 0 * passing
        return Coverage(passing, crashing, self.crash_side)

    def possibly_inside(self, points: Array) -> LogValues:
        """An integrand close to the highest probability of being inside that crashes allow."""
        ways = [output.coverage(points) for output in self.posterior.outputs]
        if self.event.needs_all:
            ways = [reduce(mul, ways)]
        if self.posterior.crashes and self.crash_side != "outside":
            ways.append(self.posterior.crashes.coverage(points))
        return LogValues.sum(ways)

    def possibly_misclassified(self, points: Array) -> LogValues:
        """An integrand that covers where draws disagree. It widens σ, because some draws do."""
        ways = []
        for target in self.contours:
            mean, sd = target.kriging.predict(points)
            gap, wide = np.abs(target.gap(mean)), PLAUSIBLE_SDS * sd
            far_side = LogValues.of_tail(
                log_ndtr(-gap / wide), gap, wide, target.kriging.samples.span
            )
            ways.append(far_side * target.relevance(points))
        if self.posterior.crashes:
            ways.append(self.posterior.crashes.near_edge(points))
        return LogValues.sum(ways or [everywhere(points)])

    @cached_property
    def contours(self) -> list[Target]:
        """Each threshold that bounds the set, in each component of each output's mixture."""
        return [
            Target(part.kriging, level, 1, part.sd_factor, partial(self._relevance, output))
            for output in self.posterior.outputs
            for _, part in output.excursions
            for level in part.latent_partition.boundaries
        ]

    def _relevance(self, own: OutputPosterior, points: Array) -> LogValues:
        """One output decides where the others all pass if all must, or all fail if any will do."""
        relevance = everywhere(points)
        for other in (each.coverage(points) for each in self.posterior.outputs if each is not own):
            failing = LogValues(np.log(1e-12 - np.expm1(other.log)), 0 * other.distance)
            relevance *= other if self.event.needs_all else failing
        return relevance
