"""The Gaussian process's posterior, at fixed hyperparameters. `system` defines the other symbols.

r(a)      correlation of a with the samples        v(a) = L⁻¹ r(a)
h(a)      (1 − v(a)ᵀL⁻¹1) / √(1ᵀC⁻¹1), the unknown level's share of the uncertainty
mean      β + r(a)ᵀα
cov(a,b)  σ² [R(a, b) − v(a)ᵀv(b) + h(a) h(b)]
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.linalg import blas, lapack

from limen_core.arrays import Array, Indices, blocks
from limen_core.constants import RESOLUTION
from limen_core.fast import add_product, cached_property
from limen_core.fast.loops import unexplained_variance
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.system import System, smallest_nugget
from limen_core.problem.samples import Samples


@dataclass(frozen=True)
class Projection:
    """The posterior at m points, with the factors of their covariance with other points."""

    points: Array  # (m, d)
    mean: Array  # (m,)
    variance: Array  # (m,)
    scaled: Array  # u, (m, d)
    features: Array  # √s φ and then h, (m, terms + 1)
    whitened: Array  # v, (m, n)

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def join(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


@dataclass(frozen=True)
class Kriging:
    """Ordinary Kriging: a Gaussian process with an unknown constant level, given n samples.

    Methods take points (m, d), and speak of the noise-free function.
    Source: Rasmussen and Williams (2006), sections 2.2 and 2.7.
    """

    samples: Samples
    hyperparameters: Hyperparameters
    level: float  # β
    alpha: Array  # (n,)
    variance: float  # σ²
    jitter: float
    new_noise: float | None = None  # a new result's noise variance, if unlike the samples'

    @classmethod
    def condition(
        cls,
        samples: Samples,
        prior: Hyperparameters,
        variance: float | None = None,
        new_noise: float | None = None,
    ) -> Self:
        """The posterior given `samples`. By default, `variance` maximises the likelihood."""
        if samples.declared.any():
            variance = variance or prior.variance or _variance_without_noise(samples, prior)
            prior = replace(prior, variance=variance)
        system = _solve(samples, prior)
        # Equal values have no spread, and the criteria divide by it.
        floor = max((1e-16 * np.abs(samples.values).max()) ** 2, 1e-200)
        variance = variance or max(system.misfit / system.freedom, floor)
        fit = cls(samples, prior, system.level, system.alpha, variance, system.jitter, new_noise)
        vars(fit)["system"] = system
        return fit

    @cached_property
    def system(self) -> System:
        """Not a field, because it is n × n: a stored model rebuilds it when it needs an sd."""
        return _solve(self.samples, self.hyperparameters)

    def free_memory(self) -> None:
        """Lets go of the n × n factor, until it is next needed."""
        vars(self).pop("system", None)

    @property
    def prior_variance(self) -> float:
        """The largest within the bounds."""
        return self.variance * self.hyperparameters.amplitude

    @cached_property
    def result_noise(self) -> Array:
        """The noise variance of one more result at each sample, declared or found."""
        samples, unit = self.samples, self.prior_variance
        declared = samples.noise * samples.counts + unit * smallest_nugget(len(samples))
        found = unit * self.hyperparameters.nugget
        return np.where(samples.declared, declared, found) + unit * self.jitter

    @cached_property
    def noise_variance(self) -> float:
        """Of one more result, on average."""
        return self.new_noise or float(self.result_noise.mean())

    def mean(self, points: Array) -> Array:
        prior, mean = self.hyperparameters, np.empty(len(points))
        for block in blocks(len(points), len(self.samples)):
            scaled = prior.scaled(points[block])
            if len(scaled) > len(self._scaled):
                mean[block] = self.alpha @ prior.correlation(self._scaled, scaled)
            else:
                mean[block] = prior.correlation(scaled, self._scaled) @ self.alpha
            if len(self._coefficients):
                mean[block] += prior.features(points[block]) @ self._coefficients
        return mean + self.level

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation, in bounded memory."""
        mean, variance = np.empty((2, len(points)))
        for block in blocks(len(points), len(self.samples)):
            projection = self.project(points[block])
            mean[block], variance[block] = projection.mean, projection.variance
        return mean, np.sqrt(variance)

    def project(self, points: Array) -> Projection:
        system, prior = self.system, self.hyperparameters
        scaled, features = prior.scaled(points), prior.features(points)
        # With one sample a row, the loops and the solve both run along the points.
        correlation = prior.correlation(self._scaled, scaled)
        add_product(correlation, 1.0, self._features, features)
        mean = self.level + self.alpha @ correlation
        whitened = blas.dtrsm(
            1.0, system.factor, correlation.T, side=1, lower=1, trans_a=1, overwrite_b=1
        )
        features, left = unexplained_variance(features, whitened.T, system.whitened_ones)
        rounding = smallest_nugget(1) / 2 * prior.amplitude
        variance = self.variance * np.maximum(left, rounding)
        return Projection(points, mean, variance, scaled, features, whitened)

    def covariance(self, a: Projection, b: Projection) -> Array:
        covariance = self.hyperparameters.correlation(a.scaled, b.scaled)
        add_product(covariance, 1.0, a.features, b.features)
        add_product(covariance, -self.variance, a.whitened, b.whitened, kept=self.variance)
        return covariance

    def draw(self, points: Array, sd_factors: Array, rng: Generator) -> Array:
        """Joint draws (k, m), whose departures from the mean are scaled by `sd_factors` (k,)."""
        projection = self.project(points)
        sd = np.sqrt(projection.variance)
        correlation = (self.covariance(projection, projection) / sd / sd[:, None]).clip(-1, 1)
        np.fill_diagonal(correlation, 1)
        # Pivoting stops at the numerical rank, which a smooth model keeps low.
        packed, pivots, rank, _ = lapack.dpstrf(correlation, lower=1, tol=1e-4)
        factor = np.tril(packed[:, :rank])[np.argsort(pivots)]
        factor /= np.linalg.norm(factor, axis=1, keepdims=True)
        draws = rng.standard_normal((len(sd_factors), rank)) @ factor.T
        return np.asarray(projection.mean + sd_factors[:, None] * sd * draws)

    @cached_property
    def leave_one_out(self) -> tuple[Array, Array]:
        """The errors α_k / P_kk and their standard deviations σ / √P_kk (Dubrule, 1983)."""
        diagonal = self.system.precision_diagonal()
        return self.alpha / diagonal, np.sqrt(self.variance / diagonal)

    @cached_property
    def _scaled(self) -> Array:
        return np.ascontiguousarray(self.hyperparameters.scaled(self.samples.points))

    @cached_property
    def _features(self) -> Array:
        return self.hyperparameters.features(self.samples.points)

    @cached_property
    def _coefficients(self) -> Array:
        return np.asarray(self.alpha @ self._features)


def _variance_without_noise(samples: Samples, prior: Hyperparameters) -> float:
    """σ² as if no noise were declared, for hyperparameters that were not tuned with any."""
    undeclared = replace(samples, noise=np.full(len(samples), np.nan), counts=np.ones(len(samples)))
    return max(Kriging.condition(undeclared, prior).variance, (RESOLUTION * samples.span) ** 2)


def _solve(samples: Samples, prior: Hyperparameters) -> System:
    scaled, features = prior.scaled(samples.points), prior.features(samples.points)
    correlation = prior.correlation(scaled, scaled)
    add_product(correlation, 1.0, features, features)
    return System.solve(correlation, samples, prior)
