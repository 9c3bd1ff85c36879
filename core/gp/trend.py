"""Polynomial trends whose coefficients are Gaussian, which include the additive part.

A trend adds Σ_f s_f φ_f(a) φ_f(b) to the covariance. Unlike universal Kriging's flat prior, this
keeps likelihoods comparable between trends, and needs no more samples than there are terms.

The terms φ are Chebyshev polynomials T_k of one input, and products of two inputs. Their variances
s share a few hyperparameters, in which log s is linear:

    T_k(x_j):  log s = level + level_j + (k − 1) (decay + decay_j)
    x_i x_j:   log s = level + level_i + level_j + interaction
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from limen_core.arrays import Array
from limen_core.fast.loops import chebyshev_terms

_DECAY = 1.5  # a priori, log s falls by this with each degree, give or take as much again
_LEVEL_SD = 4.5  # the trend may be anything from negligible to dominant


class VariancePrior(NamedTuple):
    """log s = mean + loadings @ w, where the hyperparameters w are standard normal a priori."""

    mean: Array  # (terms,)
    loadings: Array  # (terms, hyperparameters)
    inverse: Array  # of the loadings, by least squares


@dataclass(frozen=True)
class Trend:
    """Which terms there are. A high degree gives a smooth function of each input alone."""

    degree: int = 0
    pairs: bool = False

    def terms(self, points: Array) -> Array:
        """φ, (m, terms). Outside the bounds only the terms up to degree 2 go on growing."""
        return chebyshev_terms(np.ascontiguousarray(points), self.degree, self.pairs)


CONSTANT = Trend()


@cache
def variance_prior(trend: Trend, dimension: int) -> VariancePrior:
    if not trend.degree:
        return VariancePrior(np.empty(0), np.empty((0, 0)), np.empty((0, 0)))
    axes, (first, second) = np.eye(dimension), np.triu_indices(dimension * trend.pairs, 1)
    inputs = np.vstack([np.repeat(axes, trend.degree, axis=0), axes[first] + axes[second]])
    steps = np.r_[np.tile(np.arange(trend.degree), dimension), np.zeros(len(first))]  # k − 1
    is_pair = inputs.sum(axis=1) - 1
    # An input's own level and decay have half the sd of the common ones.
    columns = [np.full(len(inputs), _LEVEL_SD), _LEVEL_SD / 2 * inputs, _DECAY * steps]
    if trend.degree > 2:
        columns.append(_DECAY / 2 * steps[:, None] * inputs)
    if len(first):
        columns.append(_LEVEL_SD * is_pair)
    loadings = np.column_stack(columns)
    return VariancePrior(-_DECAY * (1 + steps + is_pair), loadings, np.linalg.pinv(loadings))
