"""Where the simulator crashes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import log_ndtr

from core.arrays import Array, Mask
from core.constants import PLAUSIBLE_SDS, SUBSET
from core.gp.kriging import Kriging
from core.gp.structures import ROUGH
from core.gp.tuning import Candidate
from core.integration.integrand import LogValues
from core.problem.samples import Samples

_TOLERATED_SHARE = 0.08  # of the runs may crash, before the search keeps further away
# Labels of ±1 put the region's edge at 0, midway between two runs, but it may be near either.
_EDGE_RANGE = 0.7


@dataclass(frozen=True)
class CrashRegion:
    """Least-squares classification: Kriging of the labels +1 for a crash and −1 for a result.

    Its nugget absorbs crashes that have no pattern, such as a failed node, so that only a region's
    worth of them steers a study. Methods take points (m, d).
    Source: Rasmussen and Williams (2006), section 6.5.
    """

    kriging: Kriging

    @classmethod
    def fit(cls, crashed: Array, finished: Array) -> Self:
        labels = np.repeat([1.0, -1.0], [len(crashed), len(finished)])
        samples = Samples.merge(np.vstack([crashed, finished]), labels)
        start = Candidate.start(ROUGH, samples.dimension)
        return cls(start.tuned(samples.thinned(SUBSET)).condition(samples))

    def coverage(self, points: Array) -> LogValues:
        """The probability that each point is in the region."""
        mean, sd = self.kriging.predict(points)
        return LogValues.of_tail(log_ndtr(mean / sd), -mean / sd, 1.0)

    def avoidance(self, points: Array) -> LogValues:
        """A factor on a run's acquisition value: a power of its chance of a result.

        The region's edge always looks informative, so the power rises steeply with the share of
        runs that have crashed.
        """
        mean, sd = self.kriging.predict(points)
        share = np.mean(self.kriging.samples.values > 0)
        log = 4 * max(1.0, share / _TOLERATED_SHARE) ** 3 * log_ndtr(-mean / sd)
        return LogValues.of_tail(log, -log, 2.0)

    def near_edge(self, points: Array) -> LogValues:
        """About the chance that a draw puts each point on the other side of the edge."""
        mean, sd = self.kriging.predict(points)
        scores = np.maximum(np.abs(mean) - _EDGE_RANGE, 0) / (PLAUSIBLE_SDS * sd)
        return LogValues.of_tail(log_ndtr(-scores), scores, 1.0)

    def draw(self, points: Array, sd_factors: Array, rng: Generator) -> Mask:
        """Whether each point is in each of k joint draws of the region, (k, m)."""
        edges = rng.uniform(-_EDGE_RANGE, _EDGE_RANGE, (len(sd_factors), 1))
        return self.kriging.draw(points, sd_factors, rng) > edges
