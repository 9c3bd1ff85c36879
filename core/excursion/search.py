"""The search for the next points over the continuous box."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from core.arrays import Array, blocks, squared_distances
from core.excursion.criteria import Recipe
from core.excursion.criteria.criterion import Criterion
from core.excursion.criteria.integral import Integral
from core.excursion.criteria.pointwise import Pointwise
from core.excursion.integration import Reading, everywhere, importance_points
from core.excursion.lookahead import Lookahead, Sites
from core.excursion.measure import Measure
from core.excursion.targets import StudyModel, Target, targets_of
from core.progress import Progress, ignore

_NODES, _POPULATION = 512, 2048
_NODE_CANDIDATES, _OTHER_CANDIDATES = 192, 64
_POINTS_PER_SURVEY = 16  # after these, the uncertainty left has moved elsewhere
_LEADERS, _STARTS, _CLOUD = 96, 3, 16
_POLISH_STEPS = (0.1, 0.04, 0.015, 0.005)
_SPACING, _TOUCHING = 0.03, 0.004  # of the box
_PLAUSIBLE = 3.0  # standard deviations from the threshold


@dataclass(frozen=True)
class _Survey:
    """Where the uncertainty about one target lies, once the pending runs have reported."""

    target: Target
    local: Pointwise
    x: Array
    weights: Array
    nearest: float  # the least |m − T| / σ found
    confusion: float  # the expected measure on the wrong side, less what pending runs will settle


@dataclass(frozen=True)
class Search:
    model: StudyModel
    measure: Measure
    recipe: Recipe
    rng: np.random.Generator

    def points(self, pending: Array, count: int, progress: Progress = ignore) -> Array:
        """`count` values of x, each the best given the `pending` ones and those before it."""
        space, targets, first = self.measure.space, targets_of(self.model), len(pending)
        while (made := len(pending) - first) < count:
            progress(made / count)
            surveys = [self._survey(target, space.to_unit(pending)) for target in targets]
            size = min(count - made, max(2, _POINTS_PER_SURVEY // len(targets) ** 2))
            chosen = self._choose(max(surveys, key=lambda survey: survey.confusion), size)
            pending = np.vstack([pending, chosen])
        return pending[first:]

    def _survey(self, target: Target, pending: Array) -> _Survey:
        lookahead = Lookahead.of(target.kriging, pending)
        # The model is taken at its word if it sees a plausible boundary, and doubted if not.
        for doubt in sorted({1.0, target.boundary.doubt}):
            local = Pointwise(self.recipe.local, lookahead, replace(target.boundary, doubt=doubt))
            if (survey := self._follow(target, local)).nearest < _PLAUSIBLE:
                break
        return survey

    def _follow(self, target: Target, local: Pointwise) -> _Survey:
        lookahead, measure = local.lookahead, self.measure

        def integrand(z: Array) -> Reading:
            points = measure.features(z)
            parts = blocks(len(points), len(target.kriging.samples) + len(lookahead.factor))
            own = np.hstack([local.read(lookahead.sites(points[part])) for part in parts])
            return Reading(*(own + target.relevance(points) + self._caution(points)))

        rule = importance_points(integrand, measure.dimension, _NODES, self.rng, _POPULATION)
        x = measure.from_normal(rule.points)
        nodes = lookahead.sites(points := measure.space.to_unit(x))
        weights = rule.weights * np.exp(target.relevance(points).log + self._caution(points).log)
        distances = np.abs(local.boundary.gap(nodes.now.mean)) / np.sqrt(nodes.now.variance)
        confusion = weights @ (ndtr(-distances) * nodes.variance / nodes.now.variance)
        return _Survey(target, local, x, weights, distances.min(), float(confusion))

    def _choose(self, survey: _Survey, count: int) -> Array:
        space, lookahead = self.measure.space, survey.local.lookahead
        criterion: Criterion = survey.local
        if self.recipe.overall:
            nodes = space.to_unit(survey.x), survey.weights
            criterion = Integral.over(self.recipe.overall, lookahead, survey.local.boundary, *nodes)
        near = space.to_box(self.rng.permutation(survey.x)[:_NODE_CANDIDATES]).clip(0, 1)
        box = np.vstack([near, self.rng.random((_OTHER_CANDIDATES, self.measure.dimension))])
        candidates, bias = self._locate(box, survey, lookahead)
        chosen = np.empty((count, self.measure.dimension))
        worth, leading = np.empty(len(box)), np.arange(len(box))
        for point in chosen:
            worth[leading] = _worth(criterion, candidates.take(leading)) + bias[leading]
            point[:] = self._polish(criterion, survey, box[leading], worth[leading])
            # A pending point seldom raises another's worth, so only the leaders need a new look.
            leading = np.argsort(-worth, kind="stable")[:_LEADERS]
            best = self._locate(point[None], survey, criterion.lookahead)[0]
            candidates = candidates.widened(criterion.lookahead.influence(best, candidates))
            criterion = criterion.including(best)
        return space.from_box(chosen)

    def _polish(self, criterion: Criterion, survey: _Survey, box: Array, worth: Array) -> Array:
        """The best of the top candidates, after each is moved by shrinking clouds of neighbours.

        A cloud costs one matrix product, and unlike a gradient it copes with whole numbers and
        with the rounding in a nearly exact model.
        """
        top = np.argsort(-worth, kind="stable")[:_STARTS]
        box, worth = box[top], worth[top]
        for step in _POLISH_STEPS:
            shifts = step * self.rng.standard_normal((_STARTS, _CLOUD // 2, box.shape[1]))
            clouds = np.clip(box[:, None] + np.hstack([shifts, -shifts]), 0, 1)
            sites, bias = self._locate(
                clouds.reshape(-1, box.shape[1]), survey, criterion.lookahead
            )
            scores = (_worth(criterion, sites) + bias).reshape(_STARTS, _CLOUD)
            better = scores.max(axis=1) > worth
            box[better] = clouds[np.arange(_STARTS), scores.argmax(axis=1)][better]
            worth = np.maximum(worth, scores.max(axis=1))
        return np.asarray(box[worth.argmax()])

    def _locate(self, box: Array, survey: _Survey, lookahead: Lookahead) -> tuple[Sites, Array]:
        """Candidates, and what is added to their log worth."""
        x = self.measure.space.from_box(box)
        points = self.measure.space.to_unit(x)
        sites = lookahead.sites(points)
        squares = survey.local.boundary.gap(sites.now.mean) ** 2 / sites.now.variance
        bias = self._caution(points).log - self.recipe.focus * squares
        if not self.recipe.overall:
            # An integral has these in its weights.
            bias = bias + survey.target.relevance(points).log + self.measure.log_density(x)
        return sites, bias

    def _caution(self, points: Array) -> Reading:
        return self.model.crashes.caution(points) if self.model.crashes else everywhere(points)


def _worth(criterion: Criterion, sites: Sites) -> Array:
    """Runs close to a pending one lose worth: they pay only if the kernel is exactly right."""
    squares = squared_distances(sites.now.points, criterion.lookahead.pending.points)
    apart = -np.expm1(np.minimum(_TOUCHING**2 - squares.min(axis=1, initial=1), 0) / _SPACING**2)
    return np.asarray(criterion.log_worth(sites) + 4 * np.log(apart + 1e-300))
