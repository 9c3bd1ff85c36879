"""Criteria that minimise the uncertainty J expected over the whole space after the candidate x.

Each depends on x only through ρ(y) = σ₊²(y) / σ²(y) at the integration nodes y, where

    σ₊²(y) = var₊(y) − cov₊(x, y)² / (var₊(x) + noise)   in the lookahead's terms.

A rule takes t = (T − m) / σ, σ and the weights at the nodes. It returns J as a function of ρ, which
has one row for each candidate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from core.arrays import Array, blocks
from core.compiled import compiled, compiled_sum
from core.excursion.criteria.criterion import Boundary
from core.excursion.feasibility import feasibility_series
from core.excursion.lookahead import Lookahead, Sites
from core.excursion.vorobev import vorobev_level

Total = Callable[[Array], Array]
Rule = Callable[[Array, Array, Array], Total]


def sur_bichon(
    t: Array, sd: Array, weights: Array, alpha: float = 1.0, tolerance: float = 1e-3
) -> Total:
    """∫ EFF(m, σ, α σ₊) of Duhamel et al. (2021), which is a power series in ρ."""
    return partial(_power_series, feasibility_series(t, alpha, weights * sd, tolerance))


@compiled_sum
def _power_series(series: Array, ratio: Array) -> Array:
    totals, powers = np.empty(len(ratio)), np.empty(ratio.shape[1])
    for i in range(len(ratio)):
        powers[:], total = 1, 0.0
        for k in range(len(series)):
            for node in range(len(powers)):
                powers[node] *= ratio[i, node]
                total += series[k, node] * powers[node]
        totals[i] = total
    return totals


def relative_sur_bichon(t: Array, sd: Array, weights: Array) -> Total:
    """The same over the measure P / σ, which leaves J free of the output's unit and warp."""
    return sur_bichon(t, sd, weights / sd)


def sur_variance(t: Array, sd: Array, weights: Array) -> Total:
    """∫ E[p₊(1 − p₊)] of Bect et al. (2012), in Owen's T function."""
    return lambda ratio: 2 * owens_t(t, np.sqrt(ratio / (2 - ratio))) @ weights


def sur_vorobev(t: Array, sd: Array, weights: Array, level: float | None = None) -> Total:
    """The expected Vorob'ev deviation at the current level a (Chevalier, 2013).

    The new mean moves by σ r U, with r = √(1 − ρ) and U standard normal. A point will be in the
    quantile set if U ≤ h = (t − Φ⁻¹(a) √ρ) / r, so it is misplaced with probability
    Φ(t) + Φ(h) − 2 Φ₂(t, h; r), which Owen's T function gives without the cancellation.
    """
    quantile = ndtri(level or np.clip(vorobev_level(ndtr(t), weights), 0.05, 0.95))
    t = np.where(t == 0, 1e-12, t)

    def total(ratio: Array) -> Array:
        ratio = ratio.clip(1e-14, 1 - 1e-14)
        r, root = np.sqrt(1 - ratio), np.sqrt(ratio)
        h = (t - quantile * root) / r
        h[h == 0] = 1e-12
        tails = owens_t(t, (h - r * t) / (t * root)) + owens_t(h, (t - r * h) / (h * root))
        return np.asarray((2 * tails + (t * h < 0)) @ weights)

    return total


def imse(t: Array, sd: Array, weights: Array) -> Total:
    return lambda ratio: ratio @ (weights * sd**2)


def mmse(t: Array, sd: Array, weights: Array) -> Total:
    return lambda ratio: (ratio * sd**2).max(axis=1)


@dataclass(frozen=True)
class Integral:
    total: Total
    lookahead: Lookahead
    nodes: Sites

    @classmethod
    def over(
        cls, rule: Rule, lookahead: Lookahead, boundary: Boundary, points: Array, weights: Array
    ) -> Self:
        nodes = lookahead.sites(points)
        sd = np.sqrt(nodes.now.variance)
        return cls(rule(-boundary.gap(nodes.now.mean) / sd, sd, weights), lookahead, nodes)

    @cached_property
    def uncertainty(self) -> float:
        """J with no candidate."""
        return float(self.total((self.nodes.variance / self.nodes.now.variance)[None])[0])

    def expected_uncertainty(self, candidates: Sites) -> Array:
        """J at each candidate."""
        expected, nodes = np.empty(len(candidates.whitened)), self.nodes
        for block in blocks(len(expected), len(nodes.variance)):
            part = candidates.take(block)
            ratio, noise = self.lookahead.covariance(part, nodes), self.lookahead.noise_variance
            _to_ratios(ratio, part.variance + noise, nodes.variance, 1 / nodes.now.variance)
            expected[block] = self.total(ratio)
        return expected

    def log_worth(self, candidates: Sites) -> Array:
        gains = self.uncertainty - self.expected_uncertainty(candidates)
        # Smaller gains are rounding, and must not outweigh a reason to avoid a point.
        return np.asarray(np.log(gains.clip(min=max(1e-9 * self.uncertainty, 1e-300))))

    def including(self, new: Sites) -> Self:
        nodes = self.nodes.widened(self.lookahead.influence(new, self.nodes))
        return type(self)(self.total, self.lookahead.including(new), nodes)


@compiled
def _to_ratios(covariance: Array, of_results: Array, left: Array, precision_now: Array) -> None:
    for i in range(len(of_results)):
        gain = 1 / of_results[i]
        for node in range(len(left)):
            ratio = (left[node] - covariance[i, node] * gain * covariance[i, node]) * precision_now[
                node
            ]
            covariance[i, node] = ratio if ratio > 0 else 0.0
