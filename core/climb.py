"""Maximises a function over a domain, however narrow its peak.

Near an optimum, and above all where conditions meet, the points that improve on the best run fill
a thin wedge, a millionth of the box wide. So a few climbers each sample a Gaussian whose shape
follows its best steps. That needs no gradient, and so copes with whole numbers, forbidden regions
and the rounding in a nearly exact model. Source: the rank-μ update of Hansen (2016).
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, squared_distances
from limen_core.constants import POPULATION
from limen_core.problem.domain import Domain

_CLIMBERS, _TRIES, _ELITE = (
    4,
    32,
    6,
)  # the tries of each climber in a round, and those that it keeps
_LEARNING_RATE = 0.6
_STEPS = 1e-5, 0.2  # the least and the largest at the start, as shares of the inputs' ranges
_ROUNDING = 1e-6, 1e-4  # likewise, the distances at which rounded neighbours are tried


def climb(value: Callable[[Array], Array], domain: Domain, known: Array, rng: Generator) -> Array:
    """The x (inputs,) of highest `value`. Peaks are expected beside `known` (k, inputs)."""
    x, values, sizes = _starts(value, domain, known, rng)
    count, dimension = x.shape
    each, to_box = np.arange(count), domain.measure.space.to_box
    shapes = sizes[:, None, None] ** 2 * np.eye(dimension)
    weights = np.log(_ELITE + 0.5) - np.log1p(np.arange(_ELITE))
    weights /= weights.sum()
    for _ in range(14 + 2 * min(dimension, 12)):
        floor = 1e-9 * shapes.trace(axis1=1, axis2=2)[:, None, None] + 1e-20
        factors = np.linalg.cholesky(shapes + floor * np.eye(dimension))
        shifts = rng.standard_normal((count, _TRIES, dimension)) @ factors.mT
        tries = domain.moved(x.repeat(_TRIES, axis=0), shifts.reshape(-1, dimension))
        tried = value(tries).reshape(count, _TRIES)
        elite = np.argsort(-tried, axis=1, kind="stable")[:, :_ELITE] + _TRIES * each[:, None]
        steps = to_box(tries)[elite] - to_box(x)[:, None]
        shapes += _LEARNING_RATE * ((steps.mT * weights) @ steps - shapes)
        better = tried.max(axis=1) > values
        x[better], values = tries[elite[better, 0]], np.maximum(values, tried.max(axis=1))
        shapes[~better] /= 2
    # Rounding may step off a sharp peak, so the answer is the best of its rounded neighbours.
    shifts = np.r_[0, np.geomspace(*_ROUNDING, 2 * _TRIES - 1)][:, None]
    shifts = shifts * rng.standard_normal((len(shifts), dimension))
    x = domain.rounded(domain.moved(x[[values.argmax()] * len(shifts)], shifts))
    return np.asarray(x[value(x).argmax()])


def _starts(
    value: Callable[[Array], Array], domain: Domain, known: Array, rng: Generator
) -> tuple[Array, Array, Array]:
    """Good points that lie well apart, their values, and the size of their first steps."""
    near = known[rng.integers(len(known), size=POPULATION // 4)]
    scales = np.exp(rng.uniform(np.log(_STEPS[0]), np.log(_STEPS[1]), (len(near), 1)))
    near = domain.moved(near, scales * rng.standard_normal(near.shape))
    x = np.vstack([near, domain.sample(POPULATION // 2, rng)])
    values, box = value(x), domain.measure.space.to_box(x)
    # The best start beside what is known always climbs, since its value says least of its peak's.
    chosen, left = [int(values[: len(near)].argmax())], values.copy()
    for _ in range(_CLIMBERS - 1):
        left[np.linalg.norm(box - box[chosen[-1]], axis=1) < _STEPS[1]] = -np.inf
        chosen.append(int(left.argmax()))
    squares = squared_distances(box[chosen], domain.measure.space.to_box(known)).min(axis=1)
    return x[chosen], values[chosen], np.sqrt(squares / box.shape[1]).clip(*_STEPS)
