"""Members' weights from one matrix of leave-one-out errors (Luo, Qiu and Zhang, 2019).

errors  (n, s)  of each of s members at each of n samples
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax

from limen_core.arrays import TINY, Array
from limen_core.constants import PLAUSIBLE_SDS
from limen_core.fast.loops import inverse_distance_sums

_GOEL_ALPHA = 0.05  # as published
_SHARPNESS = 4.0  # a member with twice the error gets a sixteenth of the weight

# Sums losses over the samples, on the first axis: over all of them, or over the others for each.
Total = Callable[[Array], Array]
# Global weights (s,) from the errors, or (n, s) if the total leaves each sample out.
GlobalRule = Callable[[Array, Total], Array]


def goel(errors: Array, total: Total) -> Array:
    """w_i ∝ (E_i + α Ē)⁻¹, with E_i the mean squared error (Goel et al., 2007)."""
    squares = total(errors**2)
    mean = squares.mean(axis=-1, keepdims=True)
    relative = np.divide(squares, mean, out=np.ones_like(squares), where=mean > 0)
    return _normalised(1 / (relative + _GOEL_ALPHA))


def least_error(errors: Array, total: Total) -> Array:
    """The w ≥ 0 that minimise wᵀ G w, where G = eᵀe (Acar and Rais-Rohani, 2009)."""

    def solve(gram: Array) -> Array:
        sizes = np.sqrt(np.maximum(gram.diagonal(), TINY**2))
        values, vectors = np.linalg.eigh(gram / sizes / sizes[:, None])
        # With v = w · sizes, the minimum of vᵀGv + (Σw − 1)² lies on the same ray as that sought.
        root, ones = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T, sizes.min() / sizes
        return _normalised(ones * nnls(np.vstack([root, ones]), np.eye(len(gram) + 1)[-1])[0])

    grams = total(errors[:, :, None] * errors[:, None])
    return np.asarray(np.vectorize(solve, signature="(s,s)->(s)")(grams))


def error_and_evidence(optimism: Array, costs: Array, errors: Array, total: Total) -> Array:
    """The weights of `auto`: the mean of two sets that err in different ways, and beats either.

    by error     w_i ∝ E_i⁻⁴, with E_i the mean absolute error times its `optimism` (s,)
    by evidence  the same, with the Krigings' total shared out as exp(−cost_i / 2)

    `costs` (s,) is NaN for a member with no likelihood. It is halved because each is taken at its
    own optimum.
    """
    sizes = total(np.abs(errors)) * optimism
    weights = softmax(-_SHARPNESS * np.log(np.maximum(sizes, TINY**2)), axis=-1)
    if (kriging := ~np.isnan(costs)).any():
        # A likelihood counts for nothing if the member's errors are implausibly large.
        squares = total((errors[:, kriging] / (np.abs(errors).max() or 1.0)) ** 2)
        refuted = squares > PLAUSIBLE_SDS**2 * squares.min(axis=-1, keepdims=True)
        evidence = softmax(np.where(refuted, -np.inf, -costs[kriging] / 2), axis=-1)
        share = weights[..., kriging].sum(axis=-1, keepdims=True)
        weights[..., kriging] = (weights[..., kriging] + share * evidence) / 2
    return np.asarray(weights)


@dataclass(frozen=True)
class Weights:
    """The weights (m, s) of s members at points (m, d): global, local, or a blend of the two.

        w = overall + local_share · (1 − λ) · (local − overall)

    The local weights are Acar's (2010), local_i ∝ Σ_k votes_ik / d_k², with d_k the distance from
    sample k. λ = sin(π/2 · d₁/d₂) for the two nearest samples. A share of 1 is UES.
    """

    overall: Array | None  # (s,), or None for the local weights alone
    local_share: float
    axes: Array  # the samples' points, transposed: (d, n)
    votes: Array  # (s, n)

    @classmethod
    def fit(
        cls, rule: GlobalRule | None, local_share: float, points: Array, errors: Array
    ) -> tuple[Self, Array]:
        """Also returns the weights (n, s) at each sample without it. With it, scores flatter."""
        sizes = np.abs(errors)
        # A sample votes for the member with the smallest error there. Ties share the vote.
        votes = _normalised(1.0 * (sizes == sizes.min(axis=1, keepdims=True)))
        local = cls(None, local_share, *map(np.ascontiguousarray, (points.T, votes.T)))
        weights, held_out = (
            replace(local, overall=rule(errors, total)) if rule else local
            for total in (lambda losses: losses.sum(axis=0), _totals_without_each)
        )
        return weights, held_out.at(points, skip_own=True)

    def at(self, points: Array, skip_own: bool = False) -> Array:
        if self.overall is not None and not self.local_share:
            return self.overall * np.ones((len(points), 1))
        points = np.ascontiguousarray(points)
        sums, ratios = inverse_distance_sums(points, self.axes, self.votes, skip_own)
        if self.overall is None:
            return _normalised(sums)
        share = self.local_share * (1 - np.sin(np.pi / 2 * ratios))
        return np.asarray((1 - share) * self.overall + share * _normalised(sums))


# Each published method's global rule, and the share that it gives to local weights.
PUBLISHED: dict[str, tuple[GlobalRule | None, float]] = {
    "ues": (goel, 1),
    "eg": (goel, 0),
    "sp": (None, 1),
    "optimized": (least_error, 0),
}


def _totals_without_each(losses: Array) -> Array:
    # Sums from either end, since subtracting one large loss would cancel the rest.
    totals = np.zeros_like(losses)
    totals[1:] += np.cumsum(losses[:-1], axis=0)
    totals[:-1] += np.cumsum(losses[:0:-1], axis=0)[::-1]
    return totals


def _normalised(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
