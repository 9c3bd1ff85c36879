"""Weighted sums of a Gaussian process over the uncertain inputs, which are Gaussian too."""

from dataclasses import dataclass

import numpy as np

from limen_core.arrays import Array, Indices
from limen_core.fast import cached_property
from limen_core.gp.kriging import Kriging, Projection

_BLOCK = 128  # points whose covariances are worked out together, of which few are wanted


@dataclass(frozen=True)
class Functionals:
    """L_i = Σ_j c_ij f(x_i, u_ij), for each of m designs.

    To first order, a mean or a quantile over u moves as such a sum does.
    """

    kriging: Kriging
    rows: Indices  # (m,), the design that each sum belongs to
    runs: Array  # (m, J, inputs)
    projection: Projection  # of those m J runs
    coefficients: Array  # c, (m, J)

    def summed(self, columns: Array) -> Array:
        """From a column for each run (k, m J), to one for each design (k, m)."""
        shaped = columns.reshape(len(columns), *self.coefficients.shape)
        return np.asarray(np.einsum("kij,ij->ki", shaped, self.coefficients))

    @cached_property
    def covariance(self) -> Array:
        """(m, m)"""
        return self.summed(self.summed(self.kriging.covariance(self.projection, self.projection)).T)

    @cached_property
    def variance(self) -> Array:
        """(m,), in time that grows as m."""
        count, size = self.coefficients.shape
        variance, step = np.empty(count), max(1, _BLOCK // size)
        for start in range(0, count, step):
            c = self.coefficients[start : start + step]
            part = self.projection.take(slice(start * size, (start + step) * size))
            block = self.kriging.covariance(part, part).reshape(len(c), size, len(c), size)
            variance[start : start + step] = np.einsum("ij,ijik,ik->i", c, block, c)
        # Rounding may leave less than the terms would have if they were independent of each other.
        terms = self.coefficients**2 * self.projection.variance.reshape(count, size)
        return np.asarray(np.maximum(variance, 0.01 * terms.sum(axis=1)))
