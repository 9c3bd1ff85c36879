"""The multiquadric radial basis function surrogate (RBF).

    ŷ(x) = b − Σ_k w_k √(‖x − x_k‖² + c²),   Σ_k w_k = 0

The weights are w = G y, where G inverts the basis matrix plus a ridge on the vectors that sum to
zero. Rippa's leave-one-out error at sample k is w_k / G_kk. One eigendecomposition gives G for
every ridge, so smoothing is chosen by that error and clean data is interpolated.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from limen_core.arrays import Array, blocks, squared_distances
from limen_core.problem.samples import Samples
from limen_core.surrogates.surrogate import SELECTION_SAMPLES

_SHAPES = (0.1, 0.3, 1.0, 3.0)  # from a near cone to a near polynomial
_RIDGES = np.logspace(-12, 0, 25)  # from interpolation to a flat fit


@dataclass(frozen=True)
class RadialBasis:
    """Multiquadrics on the n samples, tuned by the errors of Rippa (1999)."""

    shape: float
    ridge: float
    centres: Array  # (n, d)
    weights: Array  # (n,)
    constant: float
    errors: Array  # (n,), leave-one-out

    parameter_count: ClassVar[int] = 2

    @classmethod
    def fit(cls, samples: Samples, shape: float | None = None, ridge: float | None = None) -> Self:
        """`shape` is c, and `ridge` is relative to the largest eigenvalue. Both are tuned."""
        if shape is None:
            few = samples.thinned(SELECTION_SAMPLES)
            shape = min(_SHAPES, key=lambda shape: np.sum(cls.fit(few, shape).errors ** 2))
        root = np.sqrt(samples.weights)
        basis = _basis(samples.points, samples.points, shape)
        eigenvalues, vectors = _spectrum_without(root, basis * root[:, None] * root)
        vectors *= root[:, None]
        projected, squares = (samples.values - samples.values.mean()) @ vectors, vectors**2

        def solve(ridge: float) -> tuple[Array, Array]:
            inverse = 1 / (eigenvalues + ridge * eigenvalues[-1])
            weights = vectors @ (inverse * projected)
            return weights, weights / (squares @ inverse)

        if ridge is None:
            ridge = float(min(_RIDGES, key=lambda ridge: np.sum(solve(ridge)[1] ** 2)))
        weights, errors = solve(ridge)
        constant = np.average(samples.values - basis @ weights, weights=samples.weights)
        return cls(shape, ridge, samples.points, weights, float(constant), errors)

    def mean(self, points: Array) -> Array:
        mean = np.empty(len(points))
        for block in blocks(len(points), len(self.centres)):
            mean[block] = _basis(points[block], self.centres, self.shape) @ self.weights
        return mean + self.constant


def _basis(a: Array, b: Array, shape: float) -> Array:
    basis = squared_distances(a - 0.5, b - 0.5)
    basis += shape**2
    return np.subtract(shape, np.sqrt(basis, out=basis), out=basis)


def _spectrum_without(direction: Array, matrix: Array) -> tuple[Array, Array]:
    """The eigenpairs of `matrix` on the vectors orthogonal to `direction`."""
    # The Householder reflection I − vvᵀ sends `direction` to the first axis.
    mirror = direction.copy()
    mirror[0] += np.linalg.norm(direction)
    mirror *= np.sqrt(2) / np.linalg.norm(mirror)
    matrix -= np.outer(mirror, mirror @ matrix)
    matrix -= np.outer(matrix @ mirror, mirror)
    eigenvalues, reflected = np.linalg.eigh(matrix[1:, 1:])
    vectors = np.outer(-mirror, mirror[1:] @ reflected)
    vectors[1:] += reflected
    return np.maximum(eigenvalues, 1e-30), vectors
