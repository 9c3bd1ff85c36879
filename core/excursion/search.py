"""The search for the next points over the continuous box."""

from collections.abc import Callable

import numpy as np

from core.arrays import Array, blocks
from core.excursion.criteria import Bichon, Boundary, Criterion, SurBichon
from core.excursion.integration import Quadrature, importance_points
from core.excursion.lookahead import Lookahead, Sites
from core.excursion.model import ExcursionModel
from core.progress import Progress, ignore

_NODES = 512
_NODE_CANDIDATES, _UNIFORM_CANDIDATES = 192, 64
_POINTS_PER_QUADRATURE = 16  # after these, the uncertainty left has moved elsewhere
_STARTS, _CLOUD = 3, 16
_POLISH_STEPS = (0.1, 0.04, 0.015, 0.005)
_PLAUSIBLE = 3.0  # standard deviations from the threshold

CRITERIA: dict[str, Callable[[Lookahead, Boundary, Quadrature], Criterion]] = {
    "bichon": lambda lookahead, boundary, _: Bichon(lookahead, boundary),
    "sur_bichon": lambda lookahead, boundary, quadrature: SurBichon.over(
        lookahead, boundary, quadrature.points, quadrature.weights
    ),
}


def next_points(
    model: ExcursionModel,
    criterion_name: str,
    pending: Array,
    count: int,
    rng: np.random.Generator,
    progress: Progress = ignore,
) -> Array:
    """`count` points, each the best given `pending` and those before it."""
    chosen = np.empty((count, pending.shape[1]))
    for start in range(0, count, _POINTS_PER_QUADRATURE):
        lookahead = Lookahead.of(model.kriging, np.vstack([pending, chosen[:start]]))
        boundary, quadrature = _survey(model, lookahead, rng)
        criterion = CRITERIA[criterion_name](lookahead, boundary, quadrature)
        near = rng.permutation(quadrature.points)[:_NODE_CANDIDATES]
        anywhere = rng.random((_UNIFORM_CANDIDATES, pending.shape[1]))
        candidates = lookahead.sites(np.vstack([near, anywhere]))
        for index in range(start, min(start + _POINTS_PER_QUADRATURE, count)):
            progress(index / count)
            best = maximise(criterion, candidates, rng)
            chosen[index] = best.now.points[0]
            candidates = candidates.widened(criterion.lookahead.influence(best, candidates))
            criterion = criterion.including(best)
    return chosen


def maximise(criterion: Criterion, candidates: Sites, rng: np.random.Generator) -> Sites:
    """The best few candidates, each polished by shrinking clouds of neighbours.

    A cloud costs one matrix product, and is not upset by rounding in a nearly exact model as a
    gradient would be.
    """
    worth = criterion.log_worth(candidates)
    top = np.argsort(-worth, kind="stable")[:_STARTS]
    points, worth, starts = candidates.now.points[top], worth[top], np.arange(len(top))
    for step in _POLISH_STEPS:
        shifts = step * rng.standard_normal((len(top), _CLOUD // 2, points.shape[1]))
        clouds = np.clip(points[:, None] + np.hstack([shifts, -shifts]), 0, 1)
        sites = criterion.lookahead.sites(clouds.reshape(-1, points.shape[1]))
        scores = criterion.log_worth(sites).reshape(len(top), _CLOUD)
        winners = scores.argmax(axis=1)
        better = scores[starts, winners] > worth
        points[better], worth[better] = clouds[starts, winners][better], scores.max(axis=1)[better]
    return criterion.lookahead.sites(points[[worth.argmax()]])


def _survey(
    model: ExcursionModel, lookahead: Lookahead, rng: np.random.Generator
) -> tuple[Boundary, Quadrature]:
    """Where the uncertainty that the pending runs leave lies."""
    # The model is taken at its word if it sees a plausible boundary, and doubted if not.
    for doubt in sorted({1.0, model.doubt}):
        boundary = Boundary(model.threshold, doubt)
        quadrature = _follow(Bichon(lookahead, boundary), rng)
        mean, sd = model.kriging.predict(quadrature.points)
        if np.min(np.abs(boundary.gap(mean)) / sd) < _PLAUSIBLE:
            break
    return boundary, quadrature


def _follow(bichon: Bichon, rng: np.random.Generator) -> Quadrature:
    lookahead, samples = bichon.lookahead, bichon.lookahead.kriging.samples

    def log_integrand(points: Array) -> Array:
        parts = blocks(len(points), len(samples) + len(lookahead.factor))
        return np.concatenate([bichon.log_worth(lookahead.sites(points[part])) for part in parts])

    return importance_points(log_integrand, samples.dimension, _NODES, rng)
