"""Where the simulator crashes.

Kriging regresses the labels +1 for a crash and −1 for a result. Its noise term absorbs crashes that
have no pattern, such as a failed node, so that only a region's worth of them steers a study.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_ndtr

from core.arrays import Array
from core.excursion.integration import Reading
from core.samples import Samples
from core.surrogates.kriging.posterior import Kriging
from core.surrogates.kriging.tuning import cold_start, tune

_TUNING_SAMPLES = 200
_LEAST_AVERSION, _TOLERATED_SHARE = 4.0, 0.08
_NEGLIGIBLE = np.log(1e-3)


@dataclass(frozen=True)
class CrashRegion:
    kriging: Kriging

    @classmethod
    def fit(cls, crashed: Array, finished: Array) -> Self:
        labels = np.repeat([1.0, -1.0], [len(crashed), len(finished)])
        samples = Samples.merge(np.vstack([crashed, finished]), labels)
        start = cold_start("matern32", samples.dimension)
        tuned = tune(samples.thinned(_TUNING_SAMPLES), start)[1]
        return cls(Kriging.condition(samples, tuned))

    def scores(self, points: Array) -> Array:
        """Φ of this is the probability that a point is in the region."""
        mean, sd = self.kriging.predict(points)
        return mean / sd

    def caution(self, points: Array) -> Reading:
        """The distance into the region, and the log of a factor on a point's worth.

        The factor is a power of the chance of a result. The region's edge always looks informative,
        so the power rises steeply with the share of runs that have crashed.
        """
        share, scores = np.mean(self.kriging.samples.values > 0), self.scores(points)
        aversion = _LEAST_AVERSION * max(1.0, share / _TOLERATED_SHARE) ** 3
        log = aversion * log_ndtr(-scores)
        return Reading(np.maximum(_NEGLIGIBLE - log, 0), log)
