"""A study's space-filling points: its initial design, and more while no model can steer."""

from functools import lru_cache

import numpy as np

from core.arrays import Array
from core.designs import fill_gaps, maximin_latin_hypercube
from core.excursion.measure import Measure

_planned_design = lru_cache(maxsize=32)(
    lambda count, dimension, seed: maximin_latin_hypercube(
        count, dimension, np.random.default_rng(seed)
    )
)


def planned_points(measure: Measure, size: int, seed: int) -> Array:
    lower, upper = measure.design_ranges()
    return measure.space.from_box(
        lower + (upper - lower) * _planned_design(size, measure.dimension, seed)
    )


def gap_points(measure: Measure, taken: Array, count: int, rng: np.random.Generator) -> Array:
    space, (lower, upper) = measure.space, measure.design_ranges()

    def to_x(unit: Array) -> Array:
        return space.from_box(lower + (upper - lower) * unit)

    def to_unit(x: Array) -> Array:
        return np.asarray((space.to_box(x) - lower) / np.maximum(upper - lower, 1e-12))

    return to_x(fill_gaps(to_unit(taken), count, rng, lambda unit: to_unit(to_x(unit))))


def without_repeats(measure: Measure, x: Array, taken: Array, rng: np.random.Generator) -> Array:
    """Whole numbers, corners and a model with nothing left to learn can all repeat a point."""
    everything = np.vstack([taken, x])
    repeated = np.ones(len(everything), dtype=bool)
    repeated[np.unique(everything, axis=0, return_index=True)[1]] = False
    repeated[: len(taken)] = False
    if repeated.any():
        everything[repeated] = gap_points(measure, everything[~repeated], int(repeated.sum()), rng)
    return everything[len(taken) :]
