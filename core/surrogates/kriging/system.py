"""The linear algebra of ordinary Kriging, shared by the likelihood and the posterior.

R  (n, n)  prior covariance over σ²          η  undeclared noise variance over σ²
C  (n, n)  R + diag(noise) / σ² = L Lᵀ       β  the unknown level
α  (n,)    C⁻¹ (y − β)                       P  C⁻¹ − C⁻¹11ᵀC⁻¹ / 1ᵀC⁻¹1, so α = P y
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas, lapack

from core.arrays import Array
from core.compiled import compiled
from core.samples import Samples
from core.surrogates.kriging.hyperparameters import Hyperparameters


def smallest_nugget(count: int) -> float:
    """Below this, rounding in R outweighs the nugget."""
    return 2e-15 * count


@dataclass(frozen=True)
class System:
    factor: Array  # L, in Fortran order
    noise: Array  # what C adds to R's diagonal
    jitter: float  # a share of the amplitude, added too only if C would not factorise
    whitened_ones: Array  # L⁻¹1
    trend: float
    alpha: Array
    misfit: float  # (y − β)ᵀC⁻¹(y − β), plus the repeats' scatter over η
    freedom: float  # results, less one for the level

    @classmethod
    def solve(cls, correlation: Array, samples: Samples, prior: Hyperparameters) -> Self:
        nugget = prior.nugget * prior.amplitude
        noise = nugget / samples.counts
        if prior.variance is not None:
            floor = smallest_nugget(len(samples)) * prior.amplitude
            noise = np.where(samples.declared, samples.noise / prior.variance + floor, noise)
        factor, jitter = _cholesky(correlation, noise, prior.amplitude)
        ones, trend, residuals = _whiten(factor.T, samples.values)
        scatter = samples.repeats and samples.scatter.sum()
        return cls(
            factor=factor,
            noise=noise,
            jitter=jitter,
            whitened_ones=ones,
            trend=trend,
            alpha=blas.dtrsv(factor, residuals, lower=1, trans=1),
            misfit=float(residuals @ residuals + (scatter and scatter / nugget)),
            freedom=len(samples) + samples.repeats - 1,
        )

    @property
    def trend_precision(self) -> float:
        """1ᵀC⁻¹1"""
        return float(self.whitened_ones @ self.whitened_ones)

    @property
    def half_log_determinant(self) -> float:
        return math.fsum(np.log(self.factor.diagonal()).tolist())

    def precision(self) -> Array:
        """The lower triangle of P, with zeros above."""
        inverse, _ = lapack.dpotri(self.factor, lower=1)
        solved = blas.dtrsv(self.factor, self.whitened_ones, lower=1, trans=1)
        return blas.dsyr(-1 / self.trend_precision, solved, a=inverse, lower=1, overwrite_a=1)


@compiled
def _whiten(upper: Array, values: Array) -> tuple[Array, float, Array]:
    """L⁻¹1, β and L⁻¹(y − β), from Lᵀ."""
    # Centring first keeps the digits of outputs that sit far from zero.
    ones, centred = np.ones(len(values)), values - values[0]
    for i in range(len(values)):
        one, value = ones[i] / upper[i, i], centred[i] / upper[i, i]
        for k in range(np.uintp(i), np.uintp(len(values))):
            ones[k] -= one * upper[i, k]
            centred[k] -= value * upper[i, k]
        ones[i], centred[i] = one, value
    shift = np.sum(ones * centred) / np.sum(ones * ones)
    return ones, values[0] + shift, centred - shift * ones


def _cholesky(correlation: Array, diagonal: Array, amplitude: float) -> tuple[Array, float]:
    jitter = 0.0
    while jitter < 1:
        matrix = correlation.copy()
        matrix.ravel()[:: len(matrix) + 1] += diagonal + jitter * amplitude if jitter else diagonal
        factor, failed = lapack.dpotrf(matrix.T, lower=1, clean=1, overwrite_a=1)
        if not failed:
            return factor, jitter
        jitter = 10 * (jitter or smallest_nugget(len(diagonal)))
    raise np.linalg.LinAlgError("The correlation matrix is not positive definite.")
