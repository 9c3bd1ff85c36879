"""Criteria that look at the candidate alone. Each rule maps m − T, σ and σ₊ to a log worth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr, logsumexp

from core.arrays import Array
from core.excursion.criteria.criterion import Boundary
from core.excursion.feasibility import log_expected_feasibility, log_normal_density, log_psi
from core.excursion.integration import Reading, distance_past
from core.excursion.lookahead import Lookahead, Sites

Rule = Callable[[Array, Array, Array], Array]

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
# Without a margin, the probability of improvement is highest next to the best point.
_IMPROVEMENT_MARGIN = 1e-3


def mse(gap: Array, sd: Array, left: Array) -> Array:
    return 2 * np.log(left)


def u(gap: Array, sd: Array, left: Array) -> Array:
    """Φ(−|m − T| / σ), the chance of a wrong side, times the share of σ² that is left."""
    return np.asarray(log_ndtr(-np.abs(gap) / sd) + 2 * np.log(left / sd))


def tmse(gap: Array, sd: Array, left: Array) -> Array:
    """σ₊² times the density of T under N(m, σ²)."""
    return log_normal_density(gap / sd) + np.log(left / sd * left)


def bichon(gap: Array, sd: Array, left: Array) -> Array:
    """E[(σ₊ − |T − ξ|)⁺]"""
    return log_expected_feasibility(gap, sd, left)


def relative_bichon(gap: Array, sd: Array, left: Array) -> Array:
    """The same in units of σ."""
    return bichon(gap, sd, left) - np.log(sd)


def ranjan(gap: Array, sd: Array, left: Array) -> Array:
    """E[(σ₊² − (T − ξ)²)⁺], by quadrature over the band, because the closed form cancels."""
    scores = (gap + left * _NODES[:, None]) / sd
    band = logsumexp(log_normal_density(scores), axis=0, b=(_WEIGHTS * (1 - _NODES**2))[:, None])
    return np.asarray(band + 3 * np.log(left) - np.log(sd))


def ei(gap: Array, sd: Array, left: Array) -> Array:
    """E[(T − ξ)⁺], where T is the best value so far."""
    return np.log(left) + log_psi(-gap / left)


def pi(gap: Array, sd: Array, left: Array) -> Array:
    return log_ndtr(-gap / left)


@dataclass(frozen=True)
class Pointwise:
    rule: Rule
    lookahead: Lookahead
    boundary: Boundary

    def log_worth(self, candidates: Sites) -> Array:
        gap, left = self.boundary.gap(candidates.now.mean), candidates.variance
        if self.rule in (ei, pi):
            # A pending run is expected to deliver its mean.
            gap -= self.boundary.gap(self.lookahead.pending.mean).min(initial=0)
        if self.rule is pi:
            gap += _IMPROVEMENT_MARGIN * self.lookahead.kriging.samples.span
        worth = self.rule(gap, np.sqrt(candidates.now.variance), np.sqrt(left))
        # A noisy result removes only this share of the variance.
        return np.asarray(worth - np.log1p(self.lookahead.noise_variance / left))

    def read(self, sites: Sites) -> Reading:
        """The worth as an integrand."""
        gap = self.boundary.gap(sites.now.mean)
        gap = gap if self.rule in (ei, pi) else np.abs(gap) * (self.rule is not mse)
        span = self.lookahead.kriging.samples.span
        return Reading(distance_past(gap, np.sqrt(sites.now.variance), span), self.log_worth(sites))

    def including(self, new: Sites) -> Self:
        return replace(self, lookahead=self.lookahead.including(new))
