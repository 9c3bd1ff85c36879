"""Where runs may be made."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, Mask
from limen_core.constants import POPULATION
from limen_core.fast import cached_property
from limen_core.problem.designs import farthest, maximin_latin_hypercube, sobol
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.space import Input

# Significant digits of an asked value. With a sign and an exponent, it fits in 12 characters.
_DIGITS = 6


@dataclass(frozen=True)
class Domain:
    """The box of the inputs' bounds, with whole numbers, levels and fixed values as declared.

    Every point that a study proposes has come through `nearest`. So a narrower domain is a subclass
    that overrides that method, and may fill space in a way of its own. Arrays are x (m, inputs).
    """

    measure: Measure

    def after(self, history: History) -> Self:
        """What is left to run."""
        return self

    @property
    def room(self) -> float:
        """How many more runs it can give."""
        return math.inf

    def nearest(self, x: Array) -> Array:
        """The closest points that can be run."""
        return self.measure.space.clip(x)

    def sample(self, count: int, rng: Generator) -> Array:
        """Uniformly, on each input's own scale."""
        box = rng.random((count, self.measure.dimension))
        return self.nearest(self.measure.space.from_box(box))

    def moved(self, x: Array, shifts: Array) -> Array:
        """`shifts` are shares of the inputs' ranges."""
        return self.nearest(self.measure.space.shifted(x, shifts))

    def design(self, count: int, seed: int) -> Array:
        """A maximin Latin hypercube."""
        return self.nearest(self._from_unit(_latin_hypercube(count, self.measure.dimension, seed)))

    def fill_gaps(self, taken: Array, count: int, rng: Generator) -> Array:
        """Points that are each as far as can be from `taken` and from those before it."""
        known, dimension = self._to_unit(taken), self.measure.dimension
        drawn = sobol(POPULATION // 2 + 8 * (count + len(taken)), dimension, rng)
        # Each face counts as a neighbour. Otherwise every point would go to a corner.
        room = 8 * dimension * np.minimum(drawn, 1 - drawn).min(axis=1) ** 2
        x = self.nearest(self._from_unit(drawn))
        return x[farthest(self._to_unit(x), known, count, room)]

    def rounded(self, x: Array) -> Array:
        """To few digits, since many solvers read a number from a field of fixed width."""
        return self.nearest(self._with_few_digits(x, np.zeros(x.shape[1], dtype=bool)))

    def _with_few_digits(self, x: Array, evenly: Mask) -> Array:
        """The inputs that `evenly` marks have the same decimal places at any size."""
        inputs, widths = self.measure.space.inputs, np.ptp(self._from_unit(np.c_[[0, 1]]), axis=0)
        sizes = np.where(evenly, widths, np.minimum(np.abs(x), widths)).tolist()
        rows = [list(map(_rounded, inputs, *pair)) for pair in zip(sizes, x.tolist(), strict=True)]
        return np.array(rows).reshape(x.shape)

    def _from_unit(self, unit: Array) -> Array:
        lower, upper = self._designed_part
        return self.measure.space.from_box(lower + (upper - lower) * unit)

    def _to_unit(self, x: Array) -> Array:
        lower, upper = self._designed_part
        return np.asarray((self.measure.space.to_box(x) - lower) / np.maximum(upper - lower, 1e-12))

    @cached_property
    def _designed_part(self) -> Array:
        """The corners of the part of the box that designs cover: wide, but not the far tails."""
        # A Latin hypercube of half-width w has points at a radius of about w √(d/3).
        scores = np.clip(6 / np.sqrt(self.measure.dimension), 2, 4.5) * np.array([-1.0, 1.0])
        ranges = [
            item.to_box(item.distribution.from_normal(scores)) if item.distribution else [0, 1]
            for item in self.measure.space.inputs
        ]
        return np.array(ranges, dtype=float).clip(0, 1).T


@lru_cache
def _latin_hypercube(count: int, dimension: int, seed: int) -> Array:
    """Cached, because each ask takes only its own rows."""
    return maximin_latin_hypercube(count, dimension, np.random.default_rng(seed))


def _rounded(item: Input, size: float, value: float) -> float:
    """More digits only where the range is narrow beside the value, and never past a bound."""
    if item.discrete or not size:
        return value
    places = _DIGITS - 1 - math.floor(math.log10(size))
    near = round(value, places)
    inward = int(near < item.lower) - int(near > item.upper)
    return round(near + inward * 10.0**-places, places)
