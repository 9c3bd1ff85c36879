"""Joint draws of the set, at points where it is in doubt."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.special import log_ndtr

from core.arrays import Array
from core.excursion.integration import Reading, distance_past, importance_points
from core.excursion.measure import Measure
from core.excursion.model import ExcursionModel
from core.excursion.targets import targets_of
from core.surrogates.kriging.posterior import Kriging

_NODES = 640
_WIDER = 2.0  # nodes cover a band this much wider than σ, because some paths do
# The kernel and its parameters are estimates too. Each path scales σ as Student's t would.
_FREEDOM = 4
# Labels of ±1 put a crash region's edge midway between two runs, but it may be near either.
_EDGE_RANGE = 0.7


@dataclass(frozen=True)
class Paths:
    points: Array
    weights: Array
    passing: Array  # (paths, points), 0 or 1
    crashing: Array

    @classmethod
    def draw(
        cls, model: ExcursionModel, measure: Measure, count: int, rng: np.random.Generator
    ) -> Self:
        rule = importance_points(
            lambda z: _confusion(model, measure.features(z)), measure.dimension, _NODES, rng
        )
        points = measure.features(rule.points)
        scales = np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (count, 1)))
        parts = [
            gauge.warped.holds(_values(gauge.response.kriging, points, gauge.doubt * scales, rng))
            for gauge in model.gauges
        ]
        passing = model.event.combine([part.astype(float) for part in parts])
        crashing = np.zeros_like(passing)
        if model.crashes:
            edges = rng.uniform(-_EDGE_RANGE, _EDGE_RANGE, (count, 1))
            crashing += _values(model.crashes.kriging, points, scales, rng) > edges
        return cls(points, rule.weights, passing, crashing)


def _confusion(model: ExcursionModel, points: Array) -> Reading:
    """The highest chance of being on the wrong side of a boundary that matters."""
    distances, logs = [np.full(len(points), 1e150)], [np.full(len(points), -1e150)]
    for target in targets_of(model):
        (mean, sd), relevance = target.kriging.predict(points), target.relevance(points)
        gap, span = np.abs(target.boundary.gap(mean)), target.kriging.samples.span
        distances.append(distance_past(gap, _WIDER * sd, span) + relevance.distance)
        logs.append(log_ndtr(-gap / (_WIDER * sd)) + relevance.log)
    if model.crashes:
        mean, sd = model.crashes.kriging.predict(points)
        scores = np.maximum(np.abs(mean) - _EDGE_RANGE, 0) / (_WIDER * sd)
        distances.append(distance_past(scores, np.ones(1), 1))
        logs.append(log_ndtr(-scores))
    return Reading(np.min(distances, axis=0), np.max(logs, axis=0))


def _values(kriging: Kriging, points: Array, scales: Array, rng: np.random.Generator) -> Array:
    projection = kriging.project(points)
    sd = np.sqrt(projection.variance)
    correlation = (kriging.covariance(projection, projection) / sd / sd[:, None]).clip(-1, 1)
    np.fill_diagonal(correlation, 1)
    # Pivoting stops at the numerical rank, which a smooth model keeps low.
    packed, pivots, rank, _ = lapack.dpstrf(correlation, lower=1, tol=1e-4)
    factor = np.tril(packed)[np.argsort(pivots), :rank]
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    draws = rng.standard_normal((len(scales), rank)) @ factor.T
    return np.asarray(projection.mean + scales * sd * draws)
