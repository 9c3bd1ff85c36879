"""The posterior of one level of fidelity, given its own samples and the posterior of the one below.

m(a), C(a, b)   the mean and covariance of the level below
g               a Gaussian process of the inputs and of m, whose trend has a term in m
f(a) = g(a, m(a)) + ρ · (the error of m at a),   with ρ the slope of g along m

So f has the prior covariance σ² R + ρ² C, and `core.gp.kriging` gives the rest. The two levels'
runs need not share any point. Where g is linear in m, this is the model of Kennedy and O'Hagan
(2000), in the recursive form of Le Gratiet and Garnier (2014). That g may bend is from Perdikaris
et al. (2017).
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.linalg import blas

from limen_core.arrays import Array, Indices
from limen_core.fast import add_product, cached_property
from limen_core.fast.loops import unexplained_variance
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kernels import KERNELS
from limen_core.gp.kriging import Kriging, Projection
from limen_core.gp.system import System, smallest_nugget
from limen_core.gp.warped import WarpedKriging
from limen_core.problem.samples import Samples

_COLUMNS = [item.name for item in fields(Projection)]


@dataclass(frozen=True)
class Lifted:
    """m points, as the level below sees them."""

    inputs: Array  # of g: the points and m, (m, d + 1)
    slopes: Array  # of m along the latent process below, (m,)
    latent: Projection

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(self.inputs[rows], self.slopes[rows], self.latent.take(rows))

    def join(self, other: Self) -> Self:
        inputs, slopes = np.vstack([self.inputs, other.inputs]), np.r_[self.slopes, other.slopes]
        return type(self)(inputs, slopes, self.latent.join(other.latent))

    @property
    def variance(self) -> Array:
        """C(a, a), (m,)"""
        return self.slopes**2 * self.latent.variance


@dataclass(frozen=True)
class Below:
    """The level below. Its mean m is scaled to span [0, 1] over its samples, like any input."""

    model: WarpedKriging

    def lift(self, points: Array) -> Lifted:
        latent, (lowest, span) = self.model.latent.project(points), self._range
        mean = self.model.unwarped(latent.mean)
        slopes = 1 / (span * self.model.warp.slope(mean))
        return Lifted(np.column_stack([points, (mean - lowest) / span]), slopes, latent)

    def covariance(self, a: Lifted, b: Lifted) -> Array:
        """C, to first order in the warp."""
        return self.model.latent.covariance(a.latent, b.latent) * a.slopes[:, None] * b.slopes

    @cached_property
    def _range(self) -> tuple[float, float]:
        values = self.model.warp.inverse(self.model.latent.samples.values)
        return float(values.min()), float(np.ptp(values)) or 1.0


@dataclass(frozen=True)
class _Projection(Projection):
    lifted: Lifted

    def take(self, rows: Indices | slice) -> Self:
        taken = {name: getattr(self, name)[rows] for name in _COLUMNS}
        return type(self)(**taken, lifted=self.lifted.take(rows))

    def join(self, other: Self) -> Self:
        joined = {
            name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in _COLUMNS
        }
        return type(self)(**joined, lifted=self.lifted.join(other.lifted))


@dataclass(frozen=True, kw_only=True)
class CoKriging(Kriging):
    """A Kriging of one level's n samples, whose hyperparameters are those of g.

    Methods take points (m, d), which do not say the level.
    """

    below: Below
    rho: float

    @classmethod
    def above(cls, below: Below, samples: Samples, prior: Hyperparameters, rho: float) -> Self:
        assert prior.variance
        system = _solve(below, below.lift(samples.points), samples, prior, rho)
        parts = samples, prior, system.level, system.alpha, prior.variance, system.jitter
        vars(fit := cls(*parts, below=below, rho=rho))["system"] = system
        return fit

    @cached_property
    def system(self) -> System:
        return _solve(self.below, self._lifted, self.samples, self.hyperparameters, self.rho)

    def mean(self, points: Array) -> Array:
        return self.predict(points)[0]

    def project(self, points: Array) -> Projection:
        system, prior, lifted = self.system, self.hyperparameters, self.below.lift(points)
        scaled, features = prior.scaled(lifted.inputs), prior.features(lifted.inputs)
        correlation = self._prior_correlation(lifted.inputs)
        correlation += self.rho**2 / self.variance * self.below.covariance(self._lifted, lifted)
        mean = self.level + self.alpha @ correlation
        whitened = blas.dtrsm(1.0, system.factor, correlation.T, side=1, lower=1, trans_a=1)
        features, left = unexplained_variance(features, whitened.T, system.whitened_ones)
        variance = self.variance * left + self.rho**2 * lifted.variance
        variance = np.maximum(variance, smallest_nugget(1) / 2 * self.prior_variance)
        return _Projection(points, mean, variance, scaled, features, whitened, lifted)

    def covariance(self, a: Projection, b: Projection) -> Array:
        assert isinstance(a, _Projection)
        assert isinstance(b, _Projection)
        return super().covariance(a, b) + self.rho**2 * self.below.covariance(a.lifted, b.lifted)

    def slope_along_below(self) -> float:
        """The root mean square of ∂g/∂m over the samples."""
        inputs = self._lifted.inputs
        step = 0.01 * np.eye(inputs.shape[1])[-1]
        rise = self._prior_correlation(inputs + step) - self._prior_correlation(inputs - step)
        return float(np.sqrt(np.mean((self.alpha @ rise) ** 2)) / (2 * step[-1]))

    def _prior_correlation(self, inputs: Array) -> Array:
        """R between the samples and these inputs of g, (n, m)."""
        return _correlation(self.hyperparameters, self._lifted.inputs, inputs)

    @cached_property
    def _lifted(self) -> Lifted:
        return self.below.lift(self.samples.points)


def _correlation(prior: Hyperparameters, a: Array, b: Array) -> Array:
    correlation = KERNELS[prior.kernel].correlation(prior.scaled(a), prior.scaled(b))
    add_product(correlation, 1.0, prior.features(a), prior.features(b))
    return correlation


def _solve(
    below: Below, lifted: Lifted, samples: Samples, prior: Hyperparameters, rho: float
) -> System:
    assert prior.variance
    inherited = rho**2 / prior.variance * error_covariance(below, lifted)
    return System.solve(
        _correlation(prior, lifted.inputs, lifted.inputs) + inherited, samples, prior
    )


def error_covariance(below: Below, lifted: Lifted) -> Array:
    """C among the points. Where the level below has been run it is 0, less some rounding."""
    covariance = below.covariance(lifted, lifted)
    np.fill_diagonal(covariance, lifted.variance)
    return covariance
