"""What a study that minimises or maximises believes."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.excursion.crashes import CrashRegion
from core.excursion.event import Extreme
from core.excursion.response import Response


@dataclass(frozen=True)
class OptimumModel:
    extreme: Extreme
    responses: list[Response]  # just the one
    crashes: CrashRegion | None = None

    def describe(self, points: Array) -> list[tuple[Array, Array]]:
        return [self.responses[0].describe(points)]

    def incumbent(self) -> tuple[int, float]:
        """The best sample and its warped value, by the posterior mean, which discounts luck."""
        kriging = self.responses[0].kriging
        means = kriging.mean(kriging.samples.points)
        best = int(np.argmin(self.extreme.sign * means))
        return best, float(means[best])
