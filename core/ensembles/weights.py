"""Members' weights from one matrix of leave-one-out errors (Luo, Qiu and Zhang, 2019).

errors   (n, s)  of each of s members at each of n samples
squares  (m, n)  squared distances from m points to the samples
weights  (m, s)  each row sums to 1
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from core.arrays import Array, blocks

_GOEL_ALPHA = 0.05


def goel(mean_squares: Array) -> Array:
    """w_i ∝ (E_i + α Ē)⁻¹, along the last axis."""
    mean = mean_squares.mean(axis=-1, keepdims=True)
    relative = np.divide(mean_squares, mean, out=np.ones_like(mean_squares), where=mean > 0)
    return _normalise(1 / (relative + _GOEL_ALPHA))


def acar(squares: Array, winners: Array) -> Array:
    """w_i ∝ Σ_k W_ik / d_k². At a sample, its own term swamps the rest."""
    return _normalise((1 / np.maximum(squares, 1e-150)) @ winners)


def global_share(squares: Array) -> Array:
    """λ = sin(π/2 · d₁/d₂), for the two nearest samples."""
    nearest, second = np.partition(squares, 1, axis=1)[:, :2].T
    ratio = np.divide(nearest, second, out=np.zeros_like(nearest), where=second > 0)
    return np.asarray(np.sin(np.pi / 2 * np.sqrt(ratio)))[:, None]


@dataclass(frozen=True)
class Weighting:
    rule: str  # "eg", "sp" or "ues"
    sample_points: Array
    errors: Array

    def at(self, points: Array) -> Array:
        return self._blend(points, goel((self.errors**2).mean(axis=0)), leave_out=False)

    def held_out(self) -> Array:
        """The weights at each sample, worked out without it. With it, scores would flatter."""
        squares = self.errors**2
        others = np.maximum(squares.sum(axis=0) - squares, 0)
        return self._blend(self.sample_points, goel(others), leave_out=True)

    @cached_property
    def _winners(self) -> Array:
        """W: 1 for the smallest error at each sample, shared between ties."""
        sizes = np.abs(self.errors)
        return _normalise((sizes == sizes.min(axis=1, keepdims=True)).astype(float))

    def _blend(self, points: Array, overall: Array, leave_out: bool) -> Array:
        weights = np.broadcast_to(overall, (len(points), self.errors.shape[1])).copy()
        if self.rule == "eg":
            return weights
        for block in blocks(len(points), len(self.sample_points)):
            squares = cdist(points[block], self.sample_points, "sqeuclidean")
            if leave_out:
                np.fill_diagonal(squares[:, block], np.inf)
            share = global_share(squares) if self.rule == "ues" else 0.0
            weights[block] = share * weights[block] + (1 - share) * acar(squares, self._winners)
        return weights


def _normalise(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
