"""The search for the next runs: the points of the domain with the highest acquisition value."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import log_ndtr, ndtr, softmax

from limen_core.arrays import TINY, Array, blocks, squared_distances
from limen_core.constants import NODES, PLAUSIBLE_SDS
from limen_core.criteria.acquisition import Acquisition, IntegralAcquisition, PointwiseAcquisition
from limen_core.criteria.criterion import Criterion, Target
from limen_core.gp.kriging import Kriging
from limen_core.gp.lookahead import Forecast, Lookahead
from limen_core.gp.sketch import Sketch
from limen_core.integration.integrand import Integrand, LogValues
from limen_core.integration.smc import importance_points
from limen_core.problem.domain import Domain
from limen_core.progress import Progress, ignore

_BATCH = 16  # points from one set of nodes. After these, the uncertainty has moved elsewhere.
_IN_A_ROW = 2  # points for one of several targets, before they are compared again
_FEW = 4  # targets, as one output's mixture has
_CLOUDS = 3, 16  # the best candidates that are polished, and the neighbours tried around each
_CLOUD_SIZES = 0.1, 0.04, 0.015, 0.005  # in turn, as shares of the inputs' ranges
_SPACING = 0.03  # of the box: a run this near a pending one pays only if the kernel is exact


@dataclass(frozen=True)
class _Nodes:
    """N integration nodes, drawn where uncertainty about one target will be left."""

    local: PointwiseAcquisition  # in proportion to which they were drawn
    x: Array  # (N, inputs)
    forecast: Forecast
    weights: Array  # (N,)

    @property
    def kriging(self) -> Kriging:
        return self.local.target.kriging

    def under(self, kriging: Kriging, pending_points: Array) -> Self:
        """The same nodes and weights, which serve any integrand that is much like their own."""
        target = replace(self.local.target, kriging=kriging)
        local = replace(self.local, target=target, lookahead=Lookahead.of(kriging, pending_points))
        return replace(self, local=local, forecast=local.lookahead.at(self.forecast.now.points))

    @property
    def scores(self) -> Array:
        """|m − T| / σ"""
        now = self.forecast.now
        return np.asarray(np.abs(self.local.target.gap(now.mean)) / np.sqrt(now.variance))

    @property
    def misclassified(self) -> float:
        """The expected measure on the wrong side, less what the pending runs will settle."""
        left = self.forecast.variance / self.forecast.now.variance
        return self.local.target.weight * float(self.weights @ (ndtr(-self.scores) * left))


@dataclass(frozen=True)
class Search:
    """Maximises a criterion over a domain, greedily for a batch. Runs are x (m, inputs)."""

    targets: list[Target]
    criterion: Criterion
    domain: Domain
    avoidance: Integrand  # a factor on the value of a run, at points (m, d)
    runs: Array  # that have results
    rng: Generator

    def best(self, count: int, pending: Array, progress: Progress = ignore) -> Array:
        """`count` runs, each the best given the `pending` ones and those before it."""
        runs, first = pending, len(pending)
        while (made := len(runs) - first) < count:
            progress(made / count)
            most = _BATCH if len(self.targets) <= _FEW else _IN_A_ROW
            runs = self._extended(runs, min(count - made, most))
        return runs[first:]

    def _extended(self, runs: Array, count: int) -> Array:
        """With `count` more from one set of nodes for each target, the least settled first."""
        each = [self._nodes(target, runs) for target in self._shortlist(runs)]
        size = max(_IN_A_ROW, _BATCH // len(each) ** 2)
        for made in range(0, count, size):
            running = self.domain.measure.space.to_points(runs)
            if made:
                each = [nodes.under(nodes.kriging, running) for nodes in each]
            nodes = max(each, key=lambda nodes: nodes.misclassified)
            if isinstance(nodes.kriging, Sketch):
                nodes = nodes.under(nodes.kriging.exact, running)
            runs = np.vstack([runs, self._batch(nodes, min(size, count - made))])
        return runs

    def _shortlist(self, pending: Array) -> list[Target]:
        """A few targets, or of many, the least settled on one set of points for them all."""
        if len(self.targets) <= _FEW:
            return self.targets
        measure = self.domain.measure
        running = measure.space.to_points(pending)
        lookaheads = [Lookahead.of(target.kriging, running) for target in self.targets]

        def doubts(points: Array) -> list[LogValues]:
            avoidance, pairs = self.avoidance(points), zip(self.targets, lookaheads, strict=True)
            return [_doubt(target, ahead.at(points), points) * avoidance for target, ahead in pairs]

        def total(points: Array) -> LogValues:
            return LogValues.sum(doubts(points))

        rule = importance_points(total, measure, self.runs, NODES // 2, self.rng, NODES)
        logs = np.array([doubt.log for doubt in doubts(measure.points(rule.points))])
        return [self.targets[int(softmax(logs, axis=0).sum(axis=1).argmax())]]

    def _nodes(self, target: Target, pending: Array) -> _Nodes:
        lookahead = Lookahead.of(target.kriging, self.domain.measure.space.to_points(pending))
        # σ is widened only if the model, taken at its word, sees no plausible crossing.
        for sd_factor in sorted({1.0, target.sd_factor}):
            aimed = replace(target, sd_factor=sd_factor)
            nodes = self._draw_nodes(PointwiseAcquisition(self.criterion, aimed, lookahead))
            if nodes.scores.min() < PLAUSIBLE_SDS:
                break
        return nodes

    def _draw_nodes(self, local: PointwiseAcquisition) -> _Nodes:
        lookahead, measure = local.lookahead, self.domain.measure

        def weight(points: Array) -> LogValues:
            return local.target.relevance(points) * self.avoidance(points)

        def integrand(points: Array) -> LogValues:
            parts = blocks(len(points), len(lookahead.kriging.samples) + len(lookahead.factor))
            values = [local.integrand(lookahead.at(points[part])) for part in parts]
            return LogValues(*np.hstack([(v.log, v.distance) for v in values])) * weight(points)

        rule = importance_points(integrand, measure, self.runs, NODES, self.rng)
        x = measure.from_normal(rule.points)
        points = measure.space.to_points(x)
        return _Nodes(local, x, lookahead.at(points), rule.weights * np.exp(weight(points).log))

    def _batch(self, nodes: _Nodes, count: int) -> Array:
        acquisition: Acquisition = nodes.local
        if rule := self.criterion.integral:
            acquisition = IntegralAcquisition.over(rule, nodes.local, nodes.forecast, nodes.weights)
        # Most candidates are nodes, and the others are anywhere.
        near = self.domain.nearest(self.rng.permutation(nodes.x)[: 3 * NODES // 8])
        x, target = np.vstack([near, self.domain.sample(NODES // 8, self.rng)]), nodes.local.target
        candidates, bias = self._forecast(x, target, acquisition.lookahead)
        chosen, values, leading = np.empty((count, x.shape[1])), np.empty(len(x)), np.arange(len(x))
        for run in chosen:
            values[leading] = _log_value(acquisition, candidates.take(leading)) + bias[leading]
            run[:] = self._polish(acquisition, target, x[leading], values[leading])
            # A pending run seldom raises another's value, so only the leaders need a new look.
            leading = np.argsort(-values, kind="stable")[: len(near) // 2]
            new = acquisition.lookahead.at(self.domain.measure.space.to_points(run[None]))
            candidates = acquisition.lookahead.updated(candidates, new)
            acquisition = acquisition.including(new)
        return chosen

    def _polish(self, acquisition: Acquisition, target: Target, x: Array, values: Array) -> Array:
        """The best of the top candidates, after each is moved by shrinking clouds of neighbours.

        A cloud costs one matrix product, and unlike a gradient it copes with whole numbers and
        with the rounding in a nearly exact model.
        """
        starts, neighbours = _CLOUDS
        top = np.argsort(-values, kind="stable")[:starts]
        x, values = x[top], values[top]
        for size in _CLOUD_SIZES:
            shifts = size * self.rng.standard_normal((starts, neighbours // 2, x.shape[1]))
            clouds = self.domain.moved(
                x.repeat(neighbours, axis=0), np.hstack([shifts, -shifts]).reshape(-1, x.shape[1])
            )
            forecast, bias = self._forecast(clouds, target, acquisition.lookahead)
            tried = (_log_value(acquisition, forecast) + bias).reshape(starts, neighbours)
            better = tried.max(axis=1) > values
            x[better] = clouds[neighbours * np.arange(starts) + tried.argmax(axis=1)][better]
            values = np.maximum(values, tried.max(axis=1))
        return np.asarray(x[values.argmax()])

    def _forecast(self, x: Array, target: Target, lookahead: Lookahead) -> tuple[Forecast, Array]:
        """The posterior at candidates, and what is added to their log value."""
        points = self.domain.measure.space.to_points(x)
        forecast = lookahead.at(points)
        squares = target.gap(forecast.now.mean) ** 2 / forecast.now.variance
        bias = self.avoidance(points).log - self.criterion.focus * squares
        if not self.criterion.integral:  # which has these in its weights
            bias = bias + target.relevance(points).log + self.domain.measure.log_density(x)
        return forecast, bias


def _doubt(target: Target, forecast: Forecast, points: Array) -> LogValues:
    """The chance of being on the wrong side, less what the pending runs will settle."""
    now, span = forecast.now, target.kriging.samples.span
    gap, sd = np.abs(target.gap(now.mean)), np.sqrt(now.variance)
    log = log_ndtr(-gap / sd) + np.log(forecast.variance / now.variance)
    return LogValues.of_tail(log, gap, sd, span) * target.relevance(points) * target.weight


def _log_value(acquisition: Acquisition, candidates: Forecast) -> Array:
    """The acquisition's own, times (1 − exp(0.02 − r²))⁴, with r from the nearest pending run.

    r is in units of `_SPACING`. The factor is 0 within a seventh of that, and all but 1 past twice.
    """
    squares = squared_distances(candidates.now.points, acquisition.lookahead.pending.points)
    apart = -np.expm1(np.minimum(0.02 - squares.min(axis=1, initial=1) / _SPACING**2, 0))
    return np.asarray(acquisition.log_value(candidates) + 4 * np.log(apart + TINY**2))
