"""The search for a design and an outcome together: stepwise uncertainty reduction over designs.

The integration nodes are designs, each with a Gaussian margin. A candidate is a whole run (x, u),
and its value is what it would remove of the margins' variances.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from limen_core.arrays import TINY, Array, squared_distances
from limen_core.criteria.criterion import Criterion, Marginals
from limen_core.fast import cached_property
from limen_core.goals.robust.functionals import Functionals
from limen_core.goals.robust.requirement import Margin
from limen_core.gp.lookahead import Lookahead
from limen_core.integration.smc import resample
from limen_core.normal import log_phi
from limen_core.posterior.study import Posterior
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.uncertainty import Uncertainty
from limen_core.progress import Progress

# Errors of the model, in units of σ. Large ones are commoner than a normal law has it.
SHIFTS = np.array([-5.0, -3, -1.5, 0, 1.5, 3, 5])
_MIDDLES = (SHIFTS[1:] + SHIFTS[:-1]) / 2
_PLAUSIBILITY = (1 + _MIDDLES**2 / 4) ** -2.5  # as Student's law with 4 degrees of freedom
_POOL = 128, 48  # designs that are spread evenly, and those beside the latest runs
NODES = 32  # designs to integrate over
_BATCH = 8  # runs from one set of nodes
_CLOUDS = 4, 12  # the best candidates that are polished, and the neighbours tried around each
_CLOUD_SIZES = 0.06, 0.02


@dataclass(frozen=True)
class Doubt:
    """Margins that may have either sign, and how much it matters to settle each."""

    sums: Functionals
    scores: Array  # (m,), each margin over its σ
    weights: Array  # (m,)


def design_pool(uncertainty: Uncertainty, history: History, rng: Generator) -> tuple[Array, Array]:
    """Designs to look at (m, design inputs), and the share of all designs that each stands for.

    Runs gather where the boundary is, so the designs beside them follow a set too small to hit.
    """
    domain, (spread, beside) = uncertainty.designs, _POOL
    latest = history.x[-beside:, uncertainty.chosen]
    latest = latest[rng.integers(len(latest), size=beside)]
    sizes = np.exp(rng.uniform(np.log(0.005), np.log(0.1), (beside, 1)))
    nearby = domain.moved(latest, sizes * rng.standard_normal(latest.shape))
    designs = np.vstack([domain.sample(spread, rng), nearby])
    points = domain.measure.space.to_points(designs)
    squares = squared_distances(points, points) * spread ** (2 / designs.shape[1])
    areas = 1 / np.exp(-squares).sum(axis=1)
    return designs, areas / areas.sum()


def doubtful(
    margin: Margin,
    designs: Array,
    margins: Array,
    stakes: Array,
    rng: Generator,
    blur: float | None = None,
) -> list[Doubt]:
    """Nodes from `designs`, by their `stakes` (m,) and the chance that their verdict is wrong.

    `margins` are theirs at `SHIFTS`. A sharp model leaves no design of a finite pool in doubt, so
    each stands for those around it: its margin is blurred, by default as far as the nearest few.
    """
    blur = blur or float(np.quantile(np.abs(margins[len(SHIFTS) // 2]), 0.05)) + TINY**0.5
    crossings = np.diff(ndtr(margins / blur), axis=0).clip(min=0)
    shares = _PLAUSIBILITY[:, None] * crossings * stakes
    if not shares.sum() > 0:
        return []
    picks, counts = np.unique(resample(shares.ravel(), NODES, rng), return_counts=True)
    steps, rows = np.unravel_index(picks, shares.shape)
    shifts, weights = _MIDDLES[steps], counts * shares.sum() / NODES
    found = margin.linearised(designs[rows], shifts, rng)
    totals = np.zeros(len(rows))
    for sums in found:
        totals[sums.rows] += sums.variance
    return [
        Doubt(sums, shifts[sums.rows], sums.variance * (weights / (totals + TINY))[sums.rows])
        for sums in found
    ]


@dataclass(frozen=True)
class Search:
    """Maximises a criterion over a domain, greedily for a batch. Runs are x (m, inputs)."""

    doubts: Callable[[], list[Doubt]]  # draws a fresh set of nodes
    criterion: Criterion
    domain: Domain
    posterior: Posterior
    rng: Generator

    def best(self, count: int, history: History, progress: Progress) -> Array:
        to_points, runs = self.domain.measure.space.to_points, history.pending
        while (made := len(runs) - len(history.pending)) < count:
            progress(made / count)
            size, doubts = min(count - made, _BATCH), self.doubts()
            if not doubts:
                taken = np.vstack([history.taken, runs])
                runs = np.vstack([runs, self.domain.fill_gaps(taken, size, self.rng)])
                continue
            gains = [_Gain.of(doubt, self.criterion, to_points(runs)) for doubt in doubts]
            nodes = np.vstack([doubt.sums.runs.reshape(-1, runs.shape[1]) for doubt in doubts])
            near = self.domain.nearest(self.rng.permutation(np.unique(nodes, axis=0))[: 6 * NODES])
            candidates = np.vstack([near, self.domain.sample(NODES, self.rng)])
            for _ in range(size):
                runs = np.vstack([runs, self._best(gains, candidates)])
                gains = [gain.including(to_points(runs[-1:])) for gain in gains]
        return runs[len(history.pending) :]

    def _best(self, gains: list["_Gain"], x: Array) -> Array:
        values, (starts, neighbours) = self._log_value(gains, x), _CLOUDS
        for size in _CLOUD_SIZES:
            top = np.argsort(-values, kind="stable")[:starts]
            shifts = size * self.rng.standard_normal((starts * neighbours, x.shape[1]))
            clouds = self.domain.moved(x[top].repeat(neighbours, axis=0), shifts)
            x, values = (
                np.vstack([x[top], clouds]),
                np.r_[values[top], self._log_value(gains, clouds)],
            )
        return np.asarray(x[values.argmax()])

    def _log_value(self, gains: list["_Gain"], x: Array) -> Array:
        points = self.domain.measure.space.to_points(x)
        total = np.sum([gain.at(points) for gain in gains], axis=0)
        # Smaller gains are rounding, and must not outweigh a reason to avoid a point.
        floor = max(1e-6 * total.max(), TINY)
        return np.asarray(np.log(total.clip(min=floor)) + self.posterior.avoidance(points).log)


@dataclass(frozen=True)
class _Gain:
    """The fall in one output's share of the uncertainty, given the pending runs."""

    sums: Functionals
    uncertainty_given: Callable[[Array], Array]  # (c,), from the shares of variance left (c, m)
    lookahead: Lookahead

    @classmethod
    def of(cls, doubt: Doubt, criterion: Criterion, pending: Array) -> Self:
        assert criterion.integral
        # The weights already say how likely each verdict is to be wrong.
        scores, ones = doubt.scores.clip(-1.5, 1.5), np.ones(len(doubt.scores))
        weights = doubt.weights / np.exp(log_phi(scores))
        rule = criterion.integral(Marginals(scores, ones, ones, 1.0), weights)
        return cls(doubt.sums, rule, Lookahead.of(doubt.sums.kriging, pending))

    def including(self, point: Array) -> Self:
        return replace(self, lookahead=self.lookahead.including(self.lookahead.at(point)))

    def at(self, points: Array) -> Array:
        lookahead, sums = self.lookahead, self.sums
        candidates = lookahead.at(points)
        covariance = sums.summed(sums.kriging.covariance(candidates.now, sums.projection))
        covariance -= candidates.whitened @ self._whitened
        explained = covariance**2 / (candidates.variance + lookahead.noise_variance)[:, None]
        left = sums.variance - (self._whitened**2).sum(axis=0)
        ratios = (np.vstack([left, left - explained]) / sums.variance).clip(0, 1)
        now, *after = self.uncertainty_given(ratios)
        return np.asarray(now - np.array(after))

    @cached_property
    def _whitened(self) -> Array:
        """The lookahead's w for each sum, (pending, m)."""
        return self.sums.summed(self.lookahead.at(self.sums.projection.points).whitened.T)
