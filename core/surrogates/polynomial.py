"""The quadratic response surface (PRS).

Least squares where the samples are plenty, and ridge regression where they are not.
With hat matrix H, the leave-one-out error at sample k is its residual over 1 − H_kk.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from limen_core.arrays import Array, blocks
from limen_core.problem.samples import Samples

_SAMPLES_PER_TERM = 1.5  # with fewer, least squares fits the misfit
_RIDGES = np.logspace(-8, 2, 21)  # from next to none to a flat fit
_NO_RIDGE = 1e-11  # only drops the terms that the design cannot tell apart


@dataclass(frozen=True)
class Quadratic:
    """A full quadratic in d inputs, as in Luo, Qiu and Zhang (2019)."""

    ridge: float
    constant: float
    coefficients: Array  # (d (d + 3) / 2,): the linear terms, then the products
    errors: Array  # (n,), leave-one-out

    @classmethod
    def fit(cls, samples: Samples, ridge: float | None = None) -> Self:
        """`ridge` is relative to the design's largest eigenvalue, and is tuned if not given."""
        terms, root = _terms(samples.points), np.sqrt(samples.weights)
        centre = np.average(terms, axis=0, weights=samples.weights)
        level = np.average(samples.values, weights=samples.weights)
        left, singular, right = np.linalg.svd(root[:, None] * (terms - centre), full_matrices=False)
        target = root * (samples.values - level)
        projected, left_squared = left.T @ target, left**2

        def gains(ridge: float) -> Array:
            return np.asarray(singular / (singular**2 + ridge * singular[0] ** 2))

        def errors(ridge: float) -> Array:
            kept = singular * gains(ridge)
            leverage = samples.weights / samples.weights.sum() + left_squared @ kept
            residuals = (target - left @ (kept * projected)) / root
            return np.asarray(residuals / np.maximum(1 - leverage, 1e-15))

        if ridge is None and len(samples) >= _SAMPLES_PER_TERM * (terms.shape[1] + 1):
            ridge = _NO_RIDGE
        elif ridge is None:
            ridge = float(min(_RIDGES, key=lambda ridge: np.sum(errors(ridge) ** 2)))
        coefficients = right.T @ (gains(ridge) * projected)
        return cls(ridge, float(level - centre @ coefficients), coefficients, errors(ridge))

    @property
    def parameter_count(self) -> int:
        return int(self.ridge != _NO_RIDGE)

    def mean(self, points: Array) -> Array:
        mean = np.empty(len(points))
        for block in blocks(len(points), len(self.coefficients)):
            mean[block] = self.constant + _terms(points[block]) @ self.coefficients
        return mean


def _terms(points: Array) -> Array:
    centred = 2 * points - 1
    first, second = np.triu_indices(points.shape[1])
    return np.hstack([centred, centred[:, first] * centred[:, second]])
