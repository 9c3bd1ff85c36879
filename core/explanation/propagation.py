"""The distribution of a trained model's output when its inputs follow laws.

Each figure comes from the model's mean at many points. Joint draws are too costly for that many, so
each adds its departure from the mean's figure on a few.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, blocks
from limen_core.constants import POPULATION
from limen_core.explanation.interval import DRAWS, REPLICATES, Interval, error_factors, shares_of
from limen_core.explanation.shapley import Chains
from limen_core.integration.integrand import affordable
from limen_core.model import Model
from limen_core.problem.measure import Measure

_BINS = 40
_CLIPPED = 0.001  # of each tail, which the histogram leaves out
_ROUNDING = 1e-10  # of the output's size, below which it is constant


@dataclass(frozen=True)
class OutputDistribution:
    """Of the response without its noise. Intervals hold the model's error and the sampling's."""

    mean: Interval
    sd: Interval
    quantiles: Interval  # (levels,)
    edges: Array  # (bins + 1,)
    histogram: Interval  # (bins,), each bin's probability
    outside: float  # the probability that the inputs lie outside the model's bounds

    @classmethod
    def of(cls, model: Model, measure: Measure, levels: Array, rng: Generator) -> Self:
        count = affordable(REPLICATES * len(model.samples))
        z = np.vstack([measure.draw(count, rng) for _ in range(REPLICATES)])
        values = _mean(model, measure, z)
        edges = np.histogram_bin_edges([], _BINS, _range(values))

        def figures(values: Array) -> Array:
            below = np.array([np.searchsorted(row, edges) for row in np.sort(values)])
            quantiles, bins = (
                np.quantile(values, levels, axis=1).T,
                np.diff(below) / values.shape[1],
            )
            return np.column_stack([values.mean(axis=1), values.std(axis=1), quantiles, bins])

        nodes = measure.draw(POPULATION, rng)
        value = figures(values[None])[0]
        errors = error_factors(rng) @ figures(values.reshape(REPLICATES, -1))
        draws = value + errors + _departures(figures, model, measure.points(nodes), rng)
        draws[:, 1], draws[:, -_BINS:] = draws[:, 1].clip(min=0), draws[:, -_BINS:].clip(0, 1)
        found = Interval.of(draws, value)
        outside = float(measure.space.outside(measure.from_normal(z)).any(axis=1).mean())
        return cls(found[0], found[1], found[2:-_BINS], edges, found[-_BINS:], outside)


def shapley_effects(model: Model, measure: Measure, rng: Generator) -> Interval | None:
    """Each input's share of the variance, (inputs,). All are 0 if the output is constant.

    There are none under constraints, where one input cannot be drawn afresh given the others.
    """
    if measure.space.allowed:
        return None
    d = measure.dimension
    count = affordable(REPLICATES * (d + 1) * (len(model.samples) + d)) // 2
    replicates = []
    for _ in range(REPLICATES):
        chains = Chains.draw(measure, count, rng)
        replicates.append(chains.effects(values := _mean(model, measure, chains.z.reshape(-1, d))))
    if np.ptp(values) <= _ROUNDING * np.abs(values).max():
        return Interval(*np.zeros((3, d)))
    few = Chains.draw(measure, POPULATION // (d + 1), rng)
    departures = _departures(few.effects, model, measure.points(few.z.reshape(-1, d)), rng)
    value = np.mean(replicates, axis=0)
    draws = value + error_factors(rng) @ np.array(replicates) + departures
    return Interval.of(shares_of(draws), shares_of(value))


def _mean(model: Model, measure: Measure, z: Array) -> Array:
    return np.concatenate([model.mean(measure.points(z[block])) for block in blocks(len(z), 1)])


def _range(values: Array) -> tuple[float, float]:
    lower, upper = np.quantile(values, [_CLIPPED, 1 - _CLIPPED]).tolist()
    margin = max((upper - lower) / _BINS, 1e3 * _ROUNDING * max(abs(lower), abs(upper)))
    return lower - margin, upper + margin


def _departures(
    figures: Callable[[Array], Array], model: Model, points: Array, rng: Generator
) -> Array:
    """Of joint draws' figures (k, q) from the mean's. The guide gives the draws' correlation, and
    the model's own sd, less its noise, gives their size.
    """
    prediction, guide = model.predict_on_scale(points), model.kriging.latent
    assert prediction.sd is not None
    mean, sd = guide.predict(points)
    errors = (guide.draw(points, np.ones(DRAWS), rng) - mean) / np.sqrt(
        sd**2 + guide.noise_variance
    )
    drawn = model.output.from_scale(prediction.mean + prediction.sd * errors)
    return figures(drawn) - figures(model.output.from_scale(prediction.mean)[None])
