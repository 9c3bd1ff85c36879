"""An output that is a known formula, as a Gaussian process that has nothing left to learn."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from limen_core.arrays import Array
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kriging import Kriging, Projection
from limen_core.problem.samples import Samples

_RELATIVE_SD = 1e-13  # of the values' size: rounding, and enough for criteria to divide by


@dataclass(frozen=True)
class KnownKriging(Kriging):
    """Its mean is `samples.output.known`, so goals treat it as they do any other output."""

    @classmethod
    def of(cls, samples: Samples) -> Self:
        variance = (_RELATIVE_SD * (samples.span + np.abs(samples.values).max())) ** 2
        prior = Hyperparameters("matern32", np.ones(samples.dimension), nugget=1e-6)
        return cls(samples, prior, 0.0, np.zeros(len(samples)), variance, 0.0)

    def mean(self, points: Array) -> Array:
        assert self.samples.output.known
        return self.samples.output.known(points)

    def predict(self, points: Array) -> tuple[Array, Array]:
        return self.mean(points), np.full(len(points), np.sqrt(self.variance))

    def project(self, points: Array) -> Projection:
        return replace(super().project(points), mean=self.mean(points))
