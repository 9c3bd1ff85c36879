"""Trends and the additive part, as polynomial terms whose coefficients are Gaussian.

They add Σ_f s_f φ_f(a) φ_f(b) to the covariance. A proper prior on the coefficients keeps
likelihoods comparable between trends, and needs no more samples than there are terms.

The terms φ are Chebyshev polynomials T_k of one input, and products of two inputs. Their log
variances are linear in a few weights, each of which has a standard normal prior:

    T_k(x_j):  log s = level + relevance_j + (k − 1) (decay + decay_j)
    x_i x_j:   log s = level + interaction + relevance_i + relevance_j
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from core.arrays import Array, Indices

Trend = Literal["constant", "linear", "quadratic"]

_ADDITIVE_DEGREE = 16
# The prior's means and standard deviations.
_LEVEL, _LEVEL_SD = -1.0, 5.0
_INTERACTION, _INTERACTION_SD = -2.0, 4.0
_DECAY, _DECAY_SD = -1.5, 1.5
_RELEVANCE_SD, _OWN_DECAY_SD = 2.0, 0.7


@dataclass(frozen=True)
class Terms:
    dimension: int
    degree: int
    pairs: bool

    def at(self, points: Array) -> Array:
        """φ, one row a point. Outside the bounds only the terms up to degree 2 go on growing."""
        if not self.degree:
            return np.empty((len(points), 0))
        centred = 2 * points - 1
        single = chebvander(np.clip(centred, -1, 1), self.degree)[..., 1:]
        single[..., :2] = np.stack([centred, 2 * centred**2 - 1], axis=-1)[..., : self.degree]
        first, second = self._pairs
        flat = single.reshape(len(points), self.dimension * self.degree)
        return np.hstack([flat, centred[:, first] * centred[:, second]])

    def variances(self, weights: Array) -> Array:
        return np.asarray(np.exp(self._means + self.loadings @ weights))

    @cached_property
    def loadings(self) -> Array:
        """∂log s/∂weights"""
        if not self.degree:
            return np.empty((0, 0))
        axes, (first, second) = np.eye(self.dimension), self._pairs
        inputs = np.vstack([np.repeat(axes, self.degree, axis=0), axes[first] + axes[second]])
        columns = [np.full(len(inputs), _LEVEL_SD), _RELEVANCE_SD * inputs]
        if self.degree > 1:
            columns.append(_DECAY_SD * self._steps)
        if self.degree > 2:
            columns.append(_OWN_DECAY_SD * self._steps[:, None] * inputs)
        if len(first):
            columns.append(_INTERACTION_SD * (inputs.sum(axis=1) - 1))
        return np.column_stack(columns)

    @cached_property
    def _pairs(self) -> tuple[Indices, ...]:
        return np.triu_indices(self.dimension if self.pairs else 0, 1)

    @cached_property
    def _steps(self) -> Array:
        """k − 1, and 0 for a product."""
        single = np.tile(np.arange(self.degree, dtype=float), self.dimension)
        return np.concatenate([single, np.zeros(len(self._pairs[0]))])

    @cached_property
    def _means(self) -> Array:
        means = _LEVEL + _DECAY * self._steps
        means[self.dimension * self.degree :] += _INTERACTION
        return means


@cache
def terms_of(dimension: int, trend: Trend, additive: bool) -> Terms:
    degree = _ADDITIVE_DEGREE if additive else ("constant", "linear", "quadratic").index(trend)
    return Terms(dimension, degree, pairs=trend == "quadratic")
