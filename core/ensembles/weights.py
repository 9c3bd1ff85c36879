"""Members' weights from one matrix of leave-one-out errors (Luo, Qiu and Zhang, 2019).

errors   (n, s)  of each of s members at each of n samples
squares  (m, n)  squared distances from m points to the samples
weights  (m, s)  each row sums to 1
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.distance import cdist

from core.arrays import Array, blocks

_GOEL_ALPHA = 0.05


def goel(mean_squares: Array) -> Array:
    """w_i ∝ (E_i + α Ē)⁻¹, along the last axis."""
    mean = mean_squares.mean(axis=-1, keepdims=True)
    relative = np.divide(mean_squares, mean, out=np.ones_like(mean_squares), where=mean > 0)
    return normalise(1 / (relative + _GOEL_ALPHA))


def acar(squares: Array, winners: Array) -> Array:
    """w_i ∝ Σ_k W_ik / d_k². At a sample, its own term swamps the rest."""
    return normalise((1 / np.maximum(squares, 1e-150)) @ winners)


def global_share(squares: Array) -> Array:
    """λ = sin(π/2 · d₁/d₂), for the two nearest samples."""
    nearest, second = np.partition(squares, 1, axis=1)[:, :2].T
    ratio = np.divide(nearest, second, out=np.zeros_like(nearest), where=second > 0)
    return np.asarray(np.sin(np.pi / 2 * np.sqrt(ratio)))[:, None]


def least_error(gram: Array) -> Array:
    """The weights w ≥ 0 that minimise wᵀ G w, where G = eᵀe (Acar and Rais-Rohani)."""
    sizes = np.sqrt(np.maximum(gram.diagonal(), 1e-300))
    values, vectors = np.linalg.eigh(gram / sizes / sizes[:, None])
    # With v = w · sizes, the minimum of vᵀGv + (Σw − 1)² lies on the same ray as the one sought.
    root, ones = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T, sizes.min() / sizes
    return normalise(ones * nnls(np.vstack([root, ones]), np.eye(len(gram) + 1)[-1])[0])


@dataclass(frozen=True)
class Weighting:
    rule: str  # "eg", "sp", "ues" or "optimized"
    sample_points: Array
    errors: Array

    @cached_property
    def overall(self) -> Array:
        """The global weights."""
        return self._overall(leave_out=False)

    @property
    def varies(self) -> bool:
        return self.rule in ("sp", "ues")

    def at(self, points: Array) -> Array:
        return self._blend(points, self.overall, leave_out=False)

    def held_out(self) -> Array:
        """The weights at each sample, worked out without it. With it, scores would flatter."""
        return self._blend(self.sample_points, self._overall(leave_out=True), leave_out=True)

    def blended_errors(self) -> Array:
        return np.asarray((self.held_out() * self.errors).sum(axis=1))

    @cached_property
    def _winners(self) -> Array:
        """W: 1 for the smallest error at each sample, shared between ties."""
        sizes = np.abs(self.errors)
        return normalise((sizes == sizes.min(axis=1, keepdims=True)).astype(float))

    def _overall(self, leave_out: bool) -> Array:
        if self.rule != "optimized":
            return goel(self._totals(self.errors**2, leave_out))
        grams = self._totals(self.errors[:, :, None] * self.errors[:, None], leave_out)
        return np.array(list(map(least_error, grams))) if leave_out else least_error(grams)

    @staticmethod
    def _totals(losses: Array, leave_out: bool) -> Array:
        """Sums over all samples, or over the others for each."""
        if not leave_out:
            return np.asarray(losses.sum(axis=0))
        # Sums from either end, since subtracting one large loss would cancel the rest.
        totals = np.zeros_like(losses)
        totals[1:] += np.cumsum(losses[:-1], axis=0)
        totals[:-1] += np.cumsum(losses[:0:-1], axis=0)[::-1]
        return totals

    def _mix(self, overall: Array, squares: Array) -> Array:
        share = global_share(squares) if self.rule == "ues" else 0.0
        return np.asarray(share * overall + (1 - share) * acar(squares, self._winners))

    def _blend(self, points: Array, overall: Array, leave_out: bool) -> Array:
        weights = np.broadcast_to(overall, (len(points), self.errors.shape[1])).copy()
        if not self.varies:
            return weights
        for block in blocks(len(points), len(self.sample_points)):
            squares = cdist(points[block], self.sample_points, "sqeuclidean")
            if leave_out:
                np.fill_diagonal(squares[:, block], np.inf)
            weights[block] = self._mix(weights[block], squares)
        return weights


def normalise(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
