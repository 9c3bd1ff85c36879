"""Ordinary Kriging at fixed hyperparameters. `system` defines the other symbols.

r(a)      correlation of a with the samples        v(a) = L⁻¹ r(a)
h(a)      (1 − v(a)ᵀL⁻¹1) / √(1ᵀC⁻¹1), the trend's share of the uncertainty
mean      β + r(a)ᵀα
cov(a,b)  σ² [k(a, b) − v(a)ᵀv(b) + h(a) h(b)]
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas

from core.arrays import Array, Indices, blocks
from core.samples import Samples
from core.surrogates.kriging.kernels import KERNELS
from core.surrogates.kriging.system import System

_RESOLUTION = 1e-15  # of 1 − vᵀv, which is all rounding below this


@dataclass(frozen=True)
class Hyperparameters:
    kernel: str
    length_scales: list[float]
    nugget: float  # η

    def scale(self, points: Array) -> Array:
        return np.asarray((points - 0.5) / self.length_scales)

    def correlation(self, a: Array, b: Array) -> Array:
        return KERNELS[self.kernel].correlation(self.scale(a), self.scale(b))


@dataclass(frozen=True)
class Projection:
    """The posterior at some points, with what their covariance with any others needs."""

    points: Array
    mean: Array
    variance: Array
    whitened: Array  # v, one row a point
    trend_share: Array  # h

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def join(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


@dataclass(frozen=True)
class Kriging:
    samples: Samples
    hyperparameters: Hyperparameters
    trend: float
    alpha: Array
    variance: float  # σ²
    jitter: float

    @classmethod
    def condition(
        cls, samples: Samples, hyperparameters: Hyperparameters, variance: float | None = None
    ) -> Self:
        """The posterior given `samples`. By default, `variance` maximises the likelihood."""
        system = _solve(samples, hyperparameters)
        # Equal values have no spread, and the criteria divide by it.
        floor = max((1e-16 * np.abs(samples.values).max()) ** 2, 1e-200)
        variance = variance or max(system.misfit / system.freedom, floor)
        kriging = cls(samples, hyperparameters, system.trend, system.alpha, variance, system.jitter)
        vars(kriging)["system"] = system
        return kriging

    @cached_property
    def system(self) -> System:
        """Not a field, because it is n × n: a stored model rebuilds it when it needs an sd."""
        return _solve(self.samples, self.hyperparameters)

    @property
    def noise_variance(self) -> float:
        """Of one more result."""
        return self.variance * (self.hyperparameters.nugget + self.jitter)

    def mean(self, points: Array) -> Array:
        mean = np.empty(len(points))
        for block in blocks(len(points), len(self.samples)):
            mean[block] = self._correlation(points[block]) @ self.alpha
        return mean + self.trend

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of the noise-free function, in bounded memory."""
        mean, variance = np.empty((2, len(points)))
        for block in blocks(len(points), len(self.samples)):
            projection = self.project(points[block])
            mean[block], variance[block] = projection.mean, projection.variance
        return mean, np.sqrt(variance)

    def project(self, points: Array) -> Projection:
        system, correlation = self.system, self._correlation(points)
        mean = self.trend + correlation @ self.alpha
        whitened = blas.dtrsm(1.0, system.factor, correlation.T, lower=1, overwrite_b=1).T
        share = (1 - whitened @ system.whitened_ones) / np.sqrt(system.trend_precision)
        left = 1 - np.einsum("ij,ij->i", whitened, whitened) + share**2
        variance = self.variance * np.maximum(left, _RESOLUTION)
        return Projection(points, mean, variance, whitened, share)

    def covariance(self, a: Projection, b: Projection) -> Array:
        covariance = self.hyperparameters.correlation(a.points, b.points)
        covariance -= a.whitened @ b.whitened.T
        covariance += a.trend_share[:, None] * b.trend_share
        covariance *= self.variance
        return covariance

    def leave_one_out(self) -> tuple[Array, Array]:
        """Dubrule's errors α_k / P_kk and their standard deviations σ / √P_kk."""
        diagonal = self.system.precision().diagonal()
        return self.alpha / diagonal, np.sqrt(self.variance / diagonal)

    def leave_one_out_errors(self) -> Array:
        return self.leave_one_out()[0]

    def _correlation(self, points: Array) -> Array:
        return self.hyperparameters.correlation(points, self.samples.points)


def _solve(samples: Samples, hyperparameters: Hyperparameters) -> System:
    correlation = np.empty((len(samples), len(samples)))
    for block in blocks(len(samples), len(samples)):
        correlation[block] = hyperparameters.correlation(samples.points[block], samples.points)
    return System.solve(correlation, samples, hyperparameters.nugget)
