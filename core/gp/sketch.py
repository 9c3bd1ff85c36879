"""A quick stand-in for a Kriging of many samples, which finds where the exact one is worth asking.

A mean costs n operations at each point, but a variance n². So the mean stays exact, and the
covariance is that of a few samples, scaled down to the size of the exact one.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from limen_core.arrays import Array, squared_distances
from limen_core.constants import SUBSET
from limen_core.gp.kriging import Kriging, Projection

_TRIALS = 64  # points at which the two variances are compared
_CAUTION = 0.9  # the share of them at which the sketch's is the larger


@dataclass(frozen=True, kw_only=True)
class Sketch(Kriging):
    """It steers searches and probes, but measures no set. Methods take points (m, d)."""

    exact: Kriging
    thinned: Kriging

    def project(self, points: Array) -> Projection:
        return replace(self.thinned.project(points), mean=self.exact.mean(points))

    def covariance(self, a: Projection, b: Projection) -> Array:
        return self.thinned.covariance(a, b)


def is_costly(kriging: Kriging) -> bool:
    """Whether a sketch repays its making. A subclass has a covariance that this cannot thin."""
    return len(kriging.samples) > 2 * SUBSET and type(kriging) is Kriging


def sketch(kriging: Kriging) -> Kriging:
    if not is_costly(kriging):
        return kriging
    samples = kriging.samples
    thinned = Kriging.condition(samples.thinned(SUBSET), kriging.hyperparameters, kriging.variance)
    # Halfway from a sample that was left out to the nearest that was kept, so among the runs.
    left_out, kept = samples.thinned(SUBSET + _TRIALS).points[SUBSET:], thinned.samples.points
    between = (left_out + kept[squared_distances(left_out, kept).argmin(axis=1)]) / 2
    ratios = kriging.project(between).variance / thinned.project(between).variance
    thinned = replace(thinned, variance=kriging.variance * float(np.quantile(ratios, _CAUTION)))
    same = {item.name: getattr(kriging, item.name) for item in fields(kriging)}
    return Sketch(**same, exact=kriging, thinned=thinned)
