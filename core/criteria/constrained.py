"""The value of a run to a search for an optimum, under conditions and beside crashes.

    log value = log EI + log P(the conditions hold) + log P(the run does not crash)

In logarithms, the value still has a slope where each factor underflows. While no run is feasible
there is nothing to improve on, so the first term is left out. A pending run is believed to deliver
its mean: it narrows σ, and counts as the best so far if that mean is better and feasible.
Sources: Schonlau, Welch and Jones (1998); Gelbart, Snoek and Adams (2014); Ament et al. (2023).
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from limen_core.arrays import Array
from limen_core.criteria.criterion import Criterion, Marginals, Target
from limen_core.fast import cached_property
from limen_core.gp.lookahead import Lookahead
from limen_core.posterior.crashes import CrashRegion
from limen_core.posterior.excursion import Excursion


@dataclass(frozen=True)
class ConstrainedImprovement:
    """A criterion of improvement, weighted by the chance of a feasible result, at points (m, d)."""

    criterion: Criterion
    target: Target  # whose level is infinite while no run is feasible
    conditions: list[Excursion]  # one for each output that has any
    needs_all: bool  # or any
    crashes: CrashRegion | None
    pending: Array  # (p, d)

    def log_value(self, points: Array) -> Array:
        log = self._log_feasible(points)
        if np.isfinite(self._incumbent):
            objective = self._lookaheads[0]
            at = objective.at(points)
            gap = self.target.sign * at.now.mean - self._incumbent
            span = self.target.kriging.samples.span
            marginals = Marginals(gap, np.sqrt(at.now.variance), np.sqrt(at.variance), span)
            log = log + self.criterion.pointwise(marginals)
            # A noisy result removes only a share of the variance (Huang et al., 2006).
            log += np.log(self._news(at.variance, objective.noise_variance))
        return log

    def _news(self, variance: Array, noise: float) -> Array:
        if self.conditions and not self.target.kriging.samples.noisy:
            return np.ones(len(variance))  # an objective that is known may still be improved
        return np.asarray(variance / (variance + noise))

    def _log_feasible(self, points: Array) -> Array:
        logs = []
        for condition, lookahead in zip(self.conditions, self._lookaheads[1:], strict=True):
            at = lookahead.at(points)
            # The model is taken at its word. A wider σ would hide a small feasible region.
            sd = np.sqrt(at.variance) / condition.sd_factor
            logs.append(condition.coverage_given(at.now.mean, sd).log)
        log = np.zeros(len(points))
        if logs:
            log += reduce(np.add if self.needs_all else _log_either, logs)
        if self.crashes:
            log += self.crashes.avoidance(points).log
        return log

    @cached_property
    def _incumbent(self) -> float:
        """sign · T, the least among the feasible runs and the pending ones that should be."""
        means = self.target.sign * self._lookaheads[0].pending.mean
        if len(means):
            means = means[self._log_feasible(self.pending) > np.log(0.5)]
        return float(means.min(initial=self.target.sign * self.target.level))

    @cached_property
    def _lookaheads(self) -> list[Lookahead]:
        """The objective's, and then each condition's."""
        krigings = self.target.kriging, *(condition.kriging for condition in self.conditions)
        return [Lookahead.of(kriging, self.pending) for kriging in krigings]


def _log_either(a: Array, b: Array) -> Array:
    """log(p + q − p q), from log p and log q."""
    high, low = np.maximum(a, b), np.minimum(a, b)
    return np.asarray(high + np.log1p(-np.exp(low - high) * np.expm1(high)))
