"""A criterion applied to one target, given the pending runs: the function that is maximised."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from limen_core.arrays import TINY, Array, blocks
from limen_core.criteria.criterion import Criterion, IntegralRule, Marginals, Target
from limen_core.fast import cached_property
from limen_core.fast.loops import variance_ratios
from limen_core.gp.lookahead import Forecast, Lookahead
from limen_core.integration.integrand import LogValues


@dataclass(frozen=True)
class PointwiseAcquisition:
    """The value of a run from the posterior at that point alone."""

    criterion: Criterion
    target: Target
    lookahead: Lookahead

    def marginals(self, at: Forecast) -> Marginals:
        gap, span = self.target.gap(at.now.mean), self.target.kriging.samples.span
        return Marginals(gap, np.sqrt(at.now.variance), np.sqrt(at.variance), span)

    def log_value(self, candidates: Forecast) -> Array:
        """(c,), for c candidates."""
        return self.integrand(candidates).log

    def integrand(self, at: Forecast) -> LogValues:
        """The value, as something to draw points in proportion to."""
        marginals = self.marginals(at)
        # A noisy result removes only a share of the variance.
        noise_ratio = self.lookahead.noise_variance / at.variance
        log = self.criterion.pointwise(marginals) - np.log1p(noise_ratio)
        gap = abs(marginals.gap) * (self.criterion.seeks == "contour")
        return LogValues.of_tail(log, gap, marginals.sd, marginals.span)

    def including(self, new: Forecast) -> Self:
        """With the one point `new` pending too."""
        return replace(self, lookahead=self.lookahead.including(new))


@dataclass(frozen=True)
class IntegralAcquisition:
    """The value of a run at x as the fall that it brings in an uncertainty J, over N nodes y.

    J depends on x only through ρ(y) = σ₊²(y) / σ²(y), where in the lookahead's terms

        σ₊²(y) = cov₊(y, y) − cov₊(x, y)² / (cov₊(x, x) + noise)

    Source: stepwise uncertainty reduction, in Bect et al. (2012).
    """

    uncertainty_given: Callable[[Array], Array]  # J (c,) from ρ (c, N)
    lookahead: Lookahead
    nodes: Forecast

    @classmethod
    def over(
        cls, rule: IntegralRule, local: PointwiseAcquisition, nodes: Forecast, weights: Array
    ) -> Self:
        return cls(rule(local.marginals(nodes), weights), local.lookahead, nodes)

    @cached_property
    def uncertainty(self) -> float:
        """J with no further run."""
        return float(self.uncertainty_given(self.nodes.variance[None] / self.nodes.now.variance)[0])

    def expected_uncertainty(self, candidates: Forecast) -> Array:
        """J after a run at each of c candidates, (c,)."""
        expected, nodes = np.empty(len(candidates.whitened)), self.nodes
        for block in blocks(len(expected), len(nodes.variance)):
            part = candidates.take(block)
            ratio, noise = self.lookahead.covariance(part, nodes), self.lookahead.noise_variance
            variance_ratios(ratio, part.variance + noise, nodes.variance, 1 / nodes.now.variance)
            expected[block] = self.uncertainty_given(ratio)
        return expected

    def log_value(self, candidates: Forecast) -> Array:
        gains = self.uncertainty - self.expected_uncertainty(candidates)
        # Smaller gains are rounding, and must not outweigh a reason to avoid a point.
        return np.asarray(np.log(gains.clip(min=max(1e-9 * self.uncertainty, TINY**2))))

    def including(self, new: Forecast) -> Self:
        nodes = self.lookahead.updated(self.nodes, new)
        return type(self)(self.uncertainty_given, self.lookahead.including(new), nodes)


Acquisition = PointwiseAcquisition | IntegralAcquisition
