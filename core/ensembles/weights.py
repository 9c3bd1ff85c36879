"""Members' weights from one matrix of leave-one-out errors (Luo, Qiu and Zhang, 2019).

errors   (n, s)  of each of s members at each of n samples
weights  (m, s)  at m points; each row sums to 1
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from core.arrays import Array
from core.compiled import compiled, compiled_sum

_GOEL_ALPHA = 0.05


def goel(mean_squares: Array) -> Array:
    """w_i ∝ (E_i + α Ē)⁻¹, along the last axis."""
    mean = mean_squares.mean(axis=-1, keepdims=True)
    relative = np.divide(mean_squares, mean, out=np.ones_like(mean_squares), where=mean > 0)
    return normalise(1 / (relative + _GOEL_ALPHA))


@compiled_sum
def neighbourhood(points: Array, axes: Array, winners: Array, own: bool) -> tuple[Array, Array]:
    """Acar's weights w_i ∝ Σ_k W_ik / d_k², and λ = sin(π/2 · d₁/d₂) for the two nearest samples.

    `axes` and `winners` have a column for each sample. If the points are those samples, `own`
    leaves each one out. At a sample, its own term swamps the rest.
    """
    weights, shares = np.empty((len(points), len(winners))), np.empty((len(points), 1))
    squares = np.empty(axes.shape[1])
    for i in range(len(points)):
        squares[:] = 0
        for j in range(len(axes)):
            for k in range(len(squares)):
                squares[k] += (points[i, j] - axes[j, k]) ** 2
        if own:
            squares[i] = np.inf
        nearest, second = _two_least(squares)
        shares[i] = np.sin(np.pi / 2 * np.sqrt(nearest / second)) if second > 0 else 0.0
        for k in range(len(squares)):
            squares[k] = 1 / (squares[k] + 1e-150)
        for member in range(len(winners)):
            total = 0.0
            for k in range(len(squares)):
                total += squares[k] * winners[member, k]
            weights[i, member] = total
        weights[i] /= weights[i].sum()
    return weights, shares


@compiled
def _two_least(values: Array) -> tuple[float, float]:
    least = second = np.inf
    for value in values:
        if value < second:
            least, second = min(least, value), max(least, value)
    return least, second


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
    def _by_sample(self) -> tuple[Array, Array]:
        """The points, and W: 1 for the smallest error at each sample, shared between ties."""
        sizes = np.abs(self.errors)
        winners = normalise((sizes == sizes.min(axis=1, keepdims=True)).astype(float))
        return np.ascontiguousarray(self.sample_points.T), np.ascontiguousarray(winners.T)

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

    def _mix(self, overall: Array, local: Array, share: Array) -> Array:
        return np.asarray(local + share * (overall - local)) if self.rule == "ues" else local

    def _blend(self, points: Array, overall: Array, leave_out: bool) -> Array:
        if not self.varies:
            return overall * np.ones((len(points), 1))
        points = np.ascontiguousarray(points)
        return self._mix(overall, *neighbourhood(points, *self._by_sample, leave_out))


def normalise(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
