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

from core.arrays import Array, Indices
from core.compiled import compiled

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
        return _terms_at(np.ascontiguousarray(points), self.degree, self.pairs)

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


@compiled
def _terms_at(points: Array, degree: int, pairs: bool) -> Array:
    count, dimension = points.shape
    terms = np.empty((count, dimension * degree + pairs * dimension * (dimension - 1) // 2))
    for i in range(count if degree else 0):
        product = dimension * degree
        for j in range(dimension):
            x = 2 * points[i, j] - 1
            within = min(max(x, -1), 1)
            before, term = 1.0, within
            for k in range(degree):
                terms[i, j * degree + k] = x if k == 0 else 2 * x * x - 1 if k == 1 else term
                before, term = term, 2 * within * term - before
            for other in range(j + 1, dimension if pairs else 0):
                terms[i, product] = x * (2 * points[i, other] - 1)
                product += 1
    return terms


@cache
def terms_of(dimension: int, trend: Trend, additive: bool) -> Terms:
    degree = _ADDITIVE_DEGREE if additive else ("constant", "linear", "quadratic").index(trend)
    return Terms(dimension, degree, pairs=trend == "quadratic")
