"""The posterior covariance once the running simulations have reported."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas

from limen_core.arrays import Array, Indices
from limen_core.fast import add_product, cached_property
from limen_core.gp.kriging import Kriging, Projection
from limen_core.gp.system import smallest_nugget


@dataclass(frozen=True)
class Forecast:
    """The posterior at m points: as it is now, and the variance that the pending runs leave."""

    now: Projection
    whitened: Array  # w, (m, pending)

    @cached_property
    def variance(self) -> Array:
        """cov₊(a, a), (m,)"""
        explained = np.einsum("ij,ij->i", self.whitened, self.whitened)
        return np.asarray(np.maximum(self.now.variance - explained, 1e-12 * self.now.variance))

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(self.now.take(rows), self.whitened[rows])


@dataclass(frozen=True)
class Lookahead:
    """A Kriging that is also conditioned on pending points P, whose results are not yet known.

    A Gaussian process's covariance does not depend on the results, so they need no made-up values.
    With cov(P, P) + noise = F Fᵀ and w(a) = F⁻¹ cov(P, a):

        cov₊(a, b) = cov(a, b) − w(a)ᵀ w(b)

    Source: the Kriging update formulas of Chevalier (2013).
    """

    kriging: Kriging
    pending: Projection
    factor: Array  # F, (pending, pending)
    noise_variance: float  # of a result, and no less than the covariances' rounding

    @classmethod
    def of(cls, kriging: Kriging, pending_points: Array) -> Self:
        pending = kriging.project(pending_points)
        covariance = kriging.covariance(pending, pending)
        rounding = smallest_nugget(len(kriging.samples)) * kriging.prior_variance
        noise = max(kriging.noise_variance, rounding)
        # Column by column, so that a point which the others already determine drops out.
        factor = np.zeros_like(covariance)
        for k in range(len(factor)):
            column = covariance[k:, k] - factor[k:, :k] @ factor[k, :k]
            pivot, informative = np.sqrt(max(column[0], 0) + noise), column[0] > noise * 1e-3
            factor[k:, k] = column / pivot if informative else 0
            factor[k, k] = pivot if informative else np.sqrt(kriging.variance)
        return cls(kriging, pending, factor, noise)

    def at(self, points: Array) -> Forecast:
        now = self.kriging.project(points)
        if not (len(self.factor) and len(points)):
            return Forecast(now, np.empty((len(points), len(self.factor))))
        covariance = self.kriging.covariance(self.pending, now).T
        return Forecast(now, blas.dtrsm(1.0, self.factor.T, covariance, side=1, overwrite_b=1))

    def covariance(self, a: Forecast, b: Forecast) -> Array:
        covariance = self.kriging.covariance(a.now, b.now)
        add_product(covariance, -1.0, a.whitened, b.whitened)
        return covariance

    def including(self, new: Forecast) -> Self:
        """With the one point `new` pending too."""
        factor = np.zeros((len(self.factor) + 1,) * 2)
        factor[:-1, :-1] = self.factor
        factor[-1] = np.append(new.whitened[0], np.sqrt(new.variance[0] + self.noise_variance))
        return type(self)(self.kriging, self.pending.join(new.now), factor, self.noise_variance)

    def updated(self, forecast: Forecast, new: Forecast) -> Forecast:
        """`forecast` as `including(new)` would give it, at the cost of one more column of w."""
        column = self.covariance(new, forecast)[0] / np.sqrt(new.variance + self.noise_variance)
        return Forecast(forecast.now, np.column_stack([forecast.whitened, column]))
