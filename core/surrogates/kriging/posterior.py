"""Kriging at fixed hyperparameters. `system` defines the other symbols.

r(a)      correlation of a with the samples        v(a) = L⁻¹ r(a)
h(a)      (1 − v(a)ᵀL⁻¹1) / √(1ᵀC⁻¹1), the trend's share of the uncertainty
mean      β + r(a)ᵀα
cov(a,b)  σ² [R(a, b) − v(a)ᵀv(b) + h(a) h(b)]
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas

from core.arrays import Array, Indices, add_product, blocks
from core.compiled import compiled_sum
from core.samples import Samples
from core.surrogates.kriging.hyperparameters import Hyperparameters as Hyperparameters
from core.surrogates.kriging.kernels import KERNELS
from core.surrogates.kriging.system import System, smallest_nugget

# As a share of the amplitude, R(a, a) − vᵀv is all rounding below this.
_RESOLUTION = 1e-15


@dataclass(frozen=True)
class Projection:
    """The posterior at some points, one a row, with what their covariance with others needs."""

    points: Array
    mean: Array
    variance: Array
    scaled: Array  # z
    features: Array  # √s φ, then h
    whitened: Array  # v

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
        if samples.declared.any():
            variance = variance or hyperparameters.variance or _rough(samples, hyperparameters)
            hyperparameters = replace(hyperparameters, variance=variance)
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

    @cached_property
    def result_noise(self) -> Array:
        """The noise variance of one more result at each sample, declared or found."""
        prior, samples = self.hyperparameters, self.samples
        unit = self.variance * prior.amplitude
        declared = samples.noise * samples.counts + unit * smallest_nugget(len(samples))
        return np.where(samples.declared, declared, unit * prior.nugget) + unit * self.jitter

    @cached_property
    def noise_variance(self) -> float:
        """Of one more result, on average."""
        return float(self.result_noise.mean())

    def mean(self, points: Array) -> Array:
        prior, mean = self.hyperparameters, np.empty(len(points))
        kernel = KERNELS[prior.kernel]
        for block in blocks(len(points), len(self.samples)):
            mean[block] = kernel.weighted_sum(prior.scale(points[block]), self._scaled, self.alpha)
            if prior.terms.degree:
                mean[block] += prior.terms.at(points[block]) @ self._coefficients
        return mean + self.trend

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of the noise-free function, in bounded memory."""
        mean, variance = np.empty((2, len(points)))
        for block in blocks(len(points), len(self.samples)):
            projection = self.project(points[block])
            mean[block], variance[block] = projection.mean, projection.variance
        return mean, np.sqrt(variance)

    def project(self, points: Array) -> Projection:
        system, prior = self.system, self.hyperparameters
        scaled, features = prior.scale(points), prior.features(points)
        # With one sample a row, the loops and the solve both run along the points.
        correlation = KERNELS[prior.kernel].correlation(self._scaled, scaled)
        add_product(correlation, 1.0, self._features, features)
        mean = self.trend + self.alpha @ correlation
        whitened = blas.dtrsm(
            1.0, system.factor, correlation.T, side=1, lower=1, trans_a=1, overwrite_b=1
        )
        features, left = _unexplained(features, whitened.T, system.whitened_ones)
        variance = self.variance * np.maximum(left, _RESOLUTION * prior.amplitude)
        return Projection(points, mean, variance, scaled, features, whitened)

    def covariance(self, a: Projection, b: Projection) -> Array:
        covariance = KERNELS[self.hyperparameters.kernel].correlation(a.scaled, b.scaled)
        add_product(covariance, 1.0, a.features, b.features)
        add_product(covariance, -self.variance, a.whitened, b.whitened, kept=self.variance)
        return covariance

    def leave_one_out(self) -> tuple[Array, Array]:
        """Dubrule's errors α_k / P_kk and their standard deviations σ / √P_kk."""
        diagonal = self.system.precision().diagonal()
        return self.alpha / diagonal, np.sqrt(self.variance / diagonal)

    def leave_one_out_errors(self) -> Array:
        return self.leave_one_out()[0]

    @cached_property
    def _scaled(self) -> Array:
        return self.hyperparameters.scale(self.samples.points)

    @cached_property
    def _features(self) -> Array:
        return self.hyperparameters.features(self.samples.points)

    @cached_property
    def _coefficients(self) -> Array:
        """Of the terms φ."""
        return np.asarray(self.alpha @ self._features * self.hyperparameters.term_variances**0.5)


@compiled_sum
def _unexplained(features: Array, whitened: Array, ones: Array) -> tuple[Array, Array]:
    """The features with h added, and R(a, a) − vᵀv + h²."""
    count, terms = features.shape
    extended, left, level = np.empty((count, terms + 1)), np.ones(count), np.zeros(count)
    for k in range(len(ones)):
        for i in range(count):
            left[i] -= whitened[k, i] ** 2
            level[i] += whitened[k, i] * ones[k]
    norm = np.sum(ones * ones) ** 0.5
    for i in range(count):
        for k in range(terms + 1):
            extended[i, k] = features[i, k] if k < terms else (1 - level[i]) / norm
            left[i] += extended[i, k] ** 2
    return extended, left


def _rough(samples: Samples, hyperparameters: Hyperparameters) -> float:
    """σ² as if no noise were declared, for hyperparameters that were not tuned with any."""
    undeclared = replace(samples, noise=np.full(len(samples), np.nan), counts=np.ones(len(samples)))
    least = (1e-3 * samples.span) ** 2
    return max(Kriging.condition(undeclared, hyperparameters).variance, least)


def _solve(samples: Samples, prior: Hyperparameters) -> System:
    scaled, features = prior.scale(samples.points), prior.features(samples.points)
    correlation = KERNELS[prior.kernel].correlation(scaled, scaled)
    add_product(correlation, 1.0, features, features)
    return System.solve(correlation, samples, prior)
