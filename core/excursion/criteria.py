"""What one more simulation is worth, for learning the set {g ≤ T}.

m and σ are the posterior's mean and standard deviation now. σ₊ is what will be left of σ once the
pending points, and for SUR-Bichon the candidate too, have reported.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from core.arrays import Array, blocks
from core.excursion.feasibility import feasibility_series, log_expected_feasibility
from core.excursion.lookahead import Lookahead, Sites


@dataclass(frozen=True)
class Boundary:
    threshold: float
    doubt: float = 1.0  # a factor on σ, which acts as if m were that much nearer to T

    def gap(self, mean: Array) -> Array:
        return (mean - self.threshold) / self.doubt


class Criterion(Protocol):
    @property
    def lookahead(self) -> Lookahead: ...

    def log_worth(self, candidates: Sites) -> Array:
        """Larger is better."""

    def including(self, new: Sites) -> Self:
        """The criterion with one more pending point."""


@dataclass(frozen=True)
class Bichon:
    """Maximise EFF(m(x), σ(x), α σ₊(x))."""

    lookahead: Lookahead
    boundary: Boundary
    alpha: float = 1.0

    def log_worth(self, candidates: Sites) -> Array:
        now, band = candidates.now, self.alpha * np.sqrt(candidates.variance)
        return log_expected_feasibility(self.boundary.gap(now.mean), np.sqrt(now.variance), band)

    def including(self, new: Sites) -> Self:
        return replace(self, lookahead=self.lookahead.including(new))


@dataclass(frozen=True)
class SurBichon:
    """Minimise J(x) = ∫ EFF(m(y), σ(y), α σ₊(y)) dy (Duhamel et al., 2021).

    J is a polynomial in ρ(y) = σ₊²(y) / σ²(y), whose coefficients do not depend on x, and
    σ₊²(y) = var₊(y) − cov₊(x, y)² / (var₊(x) + noise) in the lookahead's terms.
    """

    lookahead: Lookahead
    nodes: Sites  # the integration points y
    series: Array  # (terms, nodes), with the quadrature weights folded in

    @classmethod
    def over(
        cls,
        lookahead: Lookahead,
        boundary: Boundary,
        points: Array,
        weights: Array,
        alpha: float = 1.0,
        tolerance: float = 1e-3,
    ) -> Self:
        nodes = lookahead.sites(points)
        sd = np.sqrt(nodes.now.variance)
        series = feasibility_series(
            boundary.gap(nodes.now.mean) / sd, alpha, weights * sd, tolerance
        )
        return cls(lookahead, nodes, series)

    @cached_property
    def uncertainty(self) -> float:
        """J with no candidate."""
        return float(self._integrate((self.nodes.variance / self.nodes.now.variance)[None])[0])

    def expected_uncertainty(self, candidates: Sites) -> Array:
        """J at each candidate."""
        expected = np.empty(len(candidates.variance))
        for block in blocks(len(expected), self.series.shape[1]):
            part = candidates.take(block)
            ratio = self.lookahead.covariance(part, self.nodes)
            ratio /= np.sqrt(part.variance + self.lookahead.noise_variance)[:, None]
            ratio *= ratio
            np.subtract(self.nodes.variance, ratio, out=ratio)
            ratio /= self.nodes.now.variance
            expected[block] = self._integrate(np.maximum(ratio, 0, out=ratio))
        return expected

    def log_worth(self, candidates: Sites) -> Array:
        gains = self.uncertainty - self.expected_uncertainty(candidates)
        return np.asarray(np.log(gains.clip(min=1e-300)))

    def including(self, new: Sites) -> Self:
        nodes = self.nodes.widened(self.lookahead.influence(new, self.nodes))
        return type(self)(self.lookahead.including(new), nodes, self.series)

    def _integrate(self, ratio: Array) -> Array:
        total, power = ratio @ self.series[0], ratio.copy()
        for coefficients in self.series[1:]:
            power *= ratio
            total += power @ coefficients
        return np.asarray(total)
