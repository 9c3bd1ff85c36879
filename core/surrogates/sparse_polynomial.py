"""A polynomial of any degree with few terms, which are chosen greedily.

A term is a product of Legendre polynomials, named by its degree in each input. Each step adds the
candidate that most lowers the residual sum of squares (RSS), and that term's neighbours become
candidates. Of k terms from m candidates on n samples, the model kept is the one with the least

    n log RSS + k log(m) · n / (n − k)
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.linalg import blas

from limen_core.arrays import Array, Indices, blocks
from limen_core.problem.samples import Samples
from limen_core.surrogates.surrogate import SELECTION_SAMPLES, fold_errors

_HIGHEST_DEGREE = 10  # beyond it, polynomials swing between the samples
_MOST_TERMS = 150  # bounds the time. A function that needs more is one for a Kriging.
_MOST_CANDIDATES = 4000  # bounds the memory
_EXACT = 1e-18  # an RSS, as a share of the first, that is all rounding


@dataclass(frozen=True)
class SparsePolynomial:
    """A sparse polynomial chaos of k terms, after Blatman and Sudret (2011)."""

    degrees: Indices  # (k, d), the constant first
    coefficients: Array  # (k,)
    errors: Array  # (n,), leave-one-out

    parameter_count: ClassVar[int] = 0

    @classmethod
    def fit(cls, samples: Samples) -> Self:
        """Errors come from folds that each choose their own terms, or they would flatter."""
        fitted = cls._regress(samples)
        errors: Array = samples.values - fitted.mean(samples.points)
        # An exact fit with samples to spare is no luck, though a smaller fold might miss it.
        exact = np.abs(errors).max() <= np.sqrt(_EXACT) * samples.span
        if not (exact and len(samples) > 1.5 * len(fitted.degrees) + 1):
            errors = fold_errors(samples, lambda rest: cls._regress(rest).mean)
        return replace(fitted, errors=errors)

    @classmethod
    def _regress(cls, samples: Samples) -> Self:
        degrees = _select(samples.thinned(SELECTION_SAMPLES).standardised())
        root, level = np.sqrt(samples.weights), samples.values[0]
        terms = root[:, None] * _terms(_table(samples.points), degrees)
        coefficients = np.linalg.lstsq(terms, root * (samples.values - level))[0]
        coefficients[0] += level
        return cls(degrees, coefficients, np.empty(0))

    def mean(self, points: Array) -> Array:
        mean = np.empty(len(points))
        for block in blocks(len(points), len(self.degrees) // 4):
            mean[block] = _terms(_table(points[block]), self.degrees) @ self.coefficients
        return mean


def _table(points: Array) -> Array:
    """Indexed by input, degree and point. Far outside the bounds, the polynomial levels off."""
    return legvander(np.clip(2 * points.T - 1, -1.2, 1.2), _HIGHEST_DEGREE).transpose(0, 2, 1)


def _terms(table: Array, degrees: Indices) -> Array:
    terms = np.ones((len(degrees), table.shape[2]))
    for axis in np.flatnonzero(degrees.any(axis=0)):
        terms *= table[axis, degrees[:, axis]]
    return terms.T


def _select(samples: Samples) -> Indices:
    size, root, table = len(samples), np.sqrt(samples.weights), _table(samples.points)
    steps = np.vstack([np.eye(samples.dimension, dtype=np.intp) * step for step in (1, 2, -1)])
    names = [np.zeros(samples.dimension, dtype=np.intp)]
    seen = {names[0].tobytes()}
    # Candidates are kept orthogonal to the chosen terms, whose orthonormal basis is `basis`.
    candidates = np.empty((_MOST_CANDIDATES + len(steps), size))
    candidates[0], basis = root, np.empty((0, size))
    residuals, least_norm = root * samples.values, 1e-6 * root @ root
    chosen, criteria, first = [0], [], None
    while True:
        live = candidates[: len(names)]
        direction = live[chosen[-1]] / np.linalg.norm(live[chosen[-1]])
        basis = np.vstack([basis, direction])
        residuals = residuals - direction * (direction @ residuals)
        blas.dger(-1.0, direction, live @ direction, a=live.T, overwrite_a=1)

        near = names[chosen[-1]] + steps
        near = near[(near.min(axis=1) >= 0) & (near.sum(axis=1) <= _HIGHEST_DEGREE)]
        fresh = [name for name in near if name.tobytes() not in seen]
        if fresh and len(names) < _MOST_CANDIDATES:
            columns = _terms(table, np.array(fresh)).T * root
            candidates[len(names) : len(names) + len(fresh)] = columns - columns @ basis.T @ basis
            seen.update(name.tobytes() for name in fresh)
            names += fresh

        count, squares = len(chosen), residuals @ residuals
        first = first or squares
        penalty = count * np.log(len(names)) * size / max(size - count, 1)
        criteria.append(size * np.log(max(squares, _EXACT * first, 1e-300)) + penalty)
        live = candidates[: len(names)]
        norms = np.einsum("ij,ij->i", live, live)
        gains = np.where(norms > least_norm, (live @ residuals) ** 2 / (norms + least_norm), 0)
        if count >= min(0.7 * size, _MOST_TERMS) or gains.max() <= _EXACT * first:
            return np.array(names)[chosen[: np.argmin(criteria) + 1]]
        chosen.append(int(gains.argmax()))
