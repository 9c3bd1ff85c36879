"""Where the simulator crashes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.special import log_ndtr

from limen_core.arrays import Array, Mask
from limen_core.constants import DECISIVE, PLAUSIBLE_SDS, SUBSET
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kriging import Kriging
from limen_core.gp.propagation import Propagation
from limen_core.integration.integrand import LogValues
from limen_core.posterior.sides import signs_of
from limen_core.problem.samples import Samples

_LENGTH_SCALES = 0.12, 0.35, 1.0, 3.0  # times √d: from small islands to a flat edge
_CAUTION = 3  # the power of a run's chance of a result, so a step towards an edge risks 1 in 4
# Inside the region the output is never learnt, so a run there always looks valuable. Past this
# many sds from the edge, a run's log value falls by so much for each further one.
_WALL, _STEEPNESS = -0.3, 30.0


@dataclass(frozen=True)
class CrashRegion:
    """Gaussian process classification: the region is where a smooth function g is positive.

    Crashes that have no pattern, such as those of a failed node, are put down to accident if that
    predicts left-out runs clearly better. Methods take points (m, d).
    Source: Rasmussen and Williams (2006), section 3.6.
    """

    kriging: Kriging  # of g

    @classmethod
    def fit(cls, crashed: Array, finished: Array) -> Self | None:
        """A point that has also given a result does not crash, so there may be no region."""
        points, first = np.unique(np.vstack([finished, crashed]), axis=0, return_index=True)
        if not (crashes := first >= len(finished)).any():
            return None
        signs = _telling(signs_of(points, crashes))
        # One crash is no evidence of a rate. Nor are accidents told from the smallest islands.
        rates = crashes.mean() * np.array([0, 1 / 3, 1] if crashes.sum() > 1 else [0])
        tried = [
            _scored(signs, scale, rate) for rate in rates for scale in _LENGTH_SCALES[bool(rate) :]
        ]
        return cls(max(tried, key=lambda each: each[0])[1])

    def coverage(self, points: Array) -> LogValues:
        """The probability that each point is in the region."""
        mean, sd = self.kriging.predict(points)
        return LogValues.of_tail(log_ndtr(mean / sd), -mean / sd, 1.0)

    def avoidance(self, points: Array) -> LogValues:
        """A factor on a run's acquisition value."""
        scores = np.divide(*self.kriging.predict(points))
        log = _CAUTION * log_ndtr(-scores) - _STEEPNESS * np.maximum(scores - _WALL, 0)
        return LogValues.of_tail(log, -log, 2.0)

    def near_edge(self, points: Array) -> LogValues:
        """About the chance that a draw puts each point on the other side of the edge."""
        mean, sd = self.kriging.predict(points)
        scores = np.abs(mean) / (PLAUSIBLE_SDS * sd)
        return LogValues.of_tail(log_ndtr(-scores), scores, 1.0)

    def draw(self, points: Array, count: int, rng: Generator) -> Mask:
        """Whether each point is in each of `count` joint draws of the region, (count, m).

        A Gaussian draw may put a run on the wrong side. But g's level has a flat prior, so given
        the rest of a draw, the edge lies anywhere between the results and the crashes.
        """
        samples = self.kriging.samples
        crashes = samples.values > 0 if samples.bounds is None else samples.bounds[:, 1] == np.inf
        genuine = crashes & (self.kriging.mean(samples.points) > 0)
        drawn = self.kriging.draw(np.vstack([samples.points, points]), np.ones(count), rng)
        at_runs, at_points = np.hsplit(drawn, [len(samples)])
        low = at_runs[:, ~crashes].max(axis=1)
        high = at_runs[:, genuine].min(axis=1) if genuine.any() else np.maximum(low, 0)
        return np.asarray(at_points > (low + rng.random(count) * (high - low))[:, None])


def _telling(signs: Samples) -> Samples:
    """Of many runs, those nearest to the other kind, and some from everywhere."""
    crashes, gaps = signs.values > 0, np.empty(len(signs))
    for own in (crashes, ~crashes):
        gaps[own] = KDTree(signs.points[~own]).query(signs.points[own])[0]
    return signs.take(np.union1d(gaps.argsort()[: SUBSET // 2], signs.thinned_rows(SUBSET // 2)))


def _scored(signs: Samples, scale: float, accidents: float) -> tuple[float, Kriging]:
    """The log probability of each run's fate given the others, with a prior, and g's posterior."""
    crashes, lengths = signs.values > 0, np.full(signs.dimension, scale * signs.dimension**0.5)
    prior = Hyperparameters("matern52", lengths, 1e-9, variance=signs.span**2)
    found = Propagation.of(signs, prior, accidents * crashes)
    # A lone crash is a surprise to any model, and must not decide alone.
    score = found.log_chances.clip(min=-7).sum() + (~crashes).sum() * np.log1p(-accidents)
    return score - np.log(2 * scale) ** 2 / 4 - DECISIVE / 2 * bool(accidents), found.kriging
