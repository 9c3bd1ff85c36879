"""The linear algebra of ordinary Kriging, shared by the likelihood and the posterior.

R  (n, n)  prior covariance over σ²          η  undeclared noise variance over σ²
C  (n, n)  R + diag(noise) / σ² = L Lᵀ       β  the unknown level
α  (n,)    C⁻¹ (y − β)                       P  C⁻¹ − C⁻¹11ᵀC⁻¹ / 1ᵀC⁻¹1, so α = P y
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas, lapack

from limen_core.arrays import Array
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.problem.samples import Samples

_ROUNDING = 2e-15  # in one element of R: about ten units in the last place


def smallest_nugget(count: int) -> float:
    """Below this, rounding in R outweighs the nugget."""
    return _ROUNDING * count


@dataclass(frozen=True)
class System:
    """C factorised and solved for n samples, in the symbols above."""

    factor: Array  # L, (n, n), in Fortran order
    noise: Array  # what C adds to R's diagonal
    jitter: float  # a share of the amplitude, added too only if C would not factorise
    whitened_ones: Array  # L⁻¹1
    level: float  # β
    alpha: Array  # (n,)
    misfit: float  # (y − β)ᵀC⁻¹(y − β), plus the repeats' scatter over η
    freedom: float  # results, less one for the level

    @classmethod
    def solve(cls, correlation: Array, samples: Samples, prior: Hyperparameters) -> Self:
        nugget = prior.nugget * prior.amplitude
        noise = nugget / samples.counts
        if prior.variance is not None:
            floor = smallest_nugget(len(samples)) * prior.amplitude
            # The noise of a bounded result is its site's, which the nugget is no part of.
            declared = samples.noise / prior.variance + floor + nugget * samples.bounded
            noise = np.where(samples.declared, declared, noise)
        factor, jitter = _cholesky(correlation, noise, prior.amplitude)
        # Centring first keeps the digits of outputs that sit far from zero.
        ones = blas.dtrsv(factor, np.ones(len(samples)), lower=1)
        centred = blas.dtrsv(factor, samples.values - samples.values[0], lower=1)
        shift = (ones @ centred) / (ones @ ones)
        residuals = centred - shift * ones  # L⁻¹(y − β)
        scatter = samples.repeats and samples.scatter.sum()
        return cls(
            factor=factor,
            noise=noise,
            jitter=jitter,
            whitened_ones=ones,
            level=samples.values[0] + shift,
            alpha=blas.dtrsv(factor, residuals, lower=1, trans=1),
            misfit=float(residuals @ residuals + (scatter and scatter / nugget)),
            freedom=len(samples) + samples.repeats - 1,
        )

    @property
    def level_precision(self) -> float:
        """1ᵀC⁻¹1"""
        return float(self.whitened_ones @ self.whitened_ones)

    def precision(self) -> Array:
        """The lower triangle of P, with zeros above."""
        inverse, _ = lapack.dpotri(self.factor, lower=1)
        scale = -1 / self.level_precision
        return blas.dsyr(scale, self._solved_ones, a=inverse, lower=1, overwrite_a=1)

    def precision_diagonal(self) -> Array:
        """Of P, in half the time that the whole takes."""
        columns = lapack.dtrtri(self.factor, lower=1)[0].T  # of L⁻¹
        return np.asarray(np.vecdot(columns, columns) - self._solved_ones**2 / self.level_precision)

    @property
    def _solved_ones(self) -> Array:
        """C⁻¹1"""
        return blas.dtrsv(self.factor, self.whitened_ones, lower=1, trans=1)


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
