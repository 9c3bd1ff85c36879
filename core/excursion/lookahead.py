"""The posterior covariance once the running simulations have reported.

A Gaussian process's variance does not depend on the results, so pending points P need no made-up
values. With cov(P, P) + noise = F Fᵀ and w(a) = F⁻¹ cov(P, a):

    cov₊(a, b) = cov(a, b) − w(a)ᵀ w(b)
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas

from core.arrays import Array, Indices, add_product
from core.surrogates.kriging.posterior import Kriging, Projection

# Posterior covariances carry rounding of about this share of the prior variance.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Sites:
    """Points as a lookahead sees them."""

    now: Projection
    whitened: Array  # w, one row a point

    @cached_property
    def variance(self) -> Array:
        """What the pending runs leave."""
        explained = np.einsum("ij,ij->i", self.whitened, self.whitened)
        return np.asarray(np.maximum(self.now.variance - explained, 1e-12 * self.now.variance))

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(self.now.take(rows), self.whitened[rows])

    def widened(self, column: Array) -> Self:
        return type(self)(self.now, np.column_stack([self.whitened, column]))


@dataclass(frozen=True)
class Lookahead:
    kriging: Kriging
    pending: Projection
    factor: Array  # F

    @classmethod
    def of(cls, kriging: Kriging, pending_points: Array) -> Self:
        pending = kriging.project(pending_points)
        covariance, noise = kriging.covariance(pending, pending), _noise(kriging)
        # Column by column, so that a point which the others already determine drops out.
        factor = np.zeros_like(covariance)
        for k in range(len(factor)):
            column = covariance[k:, k] - factor[k:, :k] @ factor[k, :k]
            pivot = np.sqrt(max(column[0], 0) + noise)
            factor[k:, k] = column / pivot if column[0] > noise * 1e-3 else 0
            factor[k, k] = pivot if column[0] > noise * 1e-3 else np.sqrt(kriging.variance)
        return cls(kriging, pending, factor)

    @property
    def noise_variance(self) -> float:
        return _noise(self.kriging)

    def sites(self, points: Array) -> Sites:
        now = self.kriging.project(points)
        if not (len(self.factor) and len(points)):
            return Sites(now, np.empty((len(points), len(self.factor))))
        covariance = self.kriging.covariance(now, self.pending).T
        return Sites(now, blas.dtrsm(1.0, self.factor.T, covariance, trans_a=1, overwrite_b=1).T)

    def covariance(self, a: Sites, b: Sites) -> Array:
        covariance = self.kriging.covariance(a.now, b.now)
        add_product(covariance, -1.0, a.whitened, b.whitened)
        return covariance

    def influence(self, new: Sites, on: Sites) -> Array:
        """The column that w(`on`) gains when the one point `new` becomes pending."""
        return np.asarray(self.covariance(new, on)[0] / np.sqrt(new.variance + self.noise_variance))

    def including(self, new: Sites) -> Self:
        factor = np.zeros((len(self.factor) + 1,) * 2)
        factor[:-1, :-1] = self.factor
        factor[-1] = np.append(new.whitened[0], np.sqrt(new.variance[0] + self.noise_variance))
        return type(self)(self.kriging, self.pending.join(new.now), factor)


def _noise(kriging: Kriging) -> float:
    return max(
        kriging.noise_variance, _ROUNDING * kriging.variance * kriging.hyperparameters.amplitude
    )
