"""The operating window: ranges of the inputs that lie wholly in the conservative set."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from limen_core.arrays import Array, Mask
from limen_core.explanation.largest_box import largest_box
from limen_core.goals.goal import Estimate
from limen_core.goals.level_set import LevelSet
from limen_core.posterior.study import Posterior
from limen_core.problem.space import Input, Space

_DIGITS = 3  # of a range's width, to which its ends are rounded inwards
_STEPS = np.linspace(0, 1, 1025)
_EVEN = 0.02  # of a weighted axis is shared out by length, so that tails are still searched


@dataclass(frozen=True)
class Window:
    """The largest box, with each input on its own scale. No point of it is forbidden."""

    ends: Array  # (2, inputs), in the user's units
    volume: float  # as a share of the bounds' box

    @classmethod
    def of(
        cls,
        goal: LevelSet,
        posterior: Posterior,
        estimate: Estimate,
        space: Space,
        nominal: Array,
        runs: Array,
        rng: Generator,
        by_probability: bool = False,
    ) -> Self | None:
        """It holds `nominal` (inputs,), in which NaN leaves an input free. There is none if the
        conservative set has no such point. `runs` (m, inputs) help to find a small set.

        `by_probability` measures each range by its input's law, where it has one.
        """
        random_set, cube = goal.random_set(posterior), _Cube.of(space, by_probability)

        def holds(box: Array) -> Mask:
            found = goal.classify(posterior, estimate, space.to_points(x := cube.to_x(box)))
            return np.logical_and(found["conservative"], ~space.forbids(x))

        def depth(box: Array) -> Array:
            return -random_set.possibly_misclassified(space.to_points(cube.to_x(box))).log

        hints = cube.from_x(space.clip(runs))
        box = largest_box(holds, depth, cube.from_x(nominal[None])[0], hints, rng)
        if box is None:
            return None
        ends = np.array(list(map(_rounded, space.inputs, cube.to_x(box).T, nominal))).T
        return cls(ends, float(np.diff(cube.unweighted(box), axis=0).prod()))

    def holds(self, x: Array) -> Mask:
        return np.asarray(((self.ends[0] <= x) & (x <= self.ends[1])).all(axis=1))


@dataclass(frozen=True)
class _Cube:
    """The unit cube in which volume is measured: the bounds' box, with some axes weighted."""

    space: Space
    weights: dict[int, Array]  # by input, the share of its weight below each of `_STEPS`

    @classmethod
    def of(cls, space: Space, by_probability: bool) -> Self:
        weights, x = {}, space.from_box(np.outer(_STEPS, np.ones(len(space.inputs))))
        for j, item in enumerate(space.inputs):
            if by_probability and (law := item.distribution):
                below = ndtr(law.to_normal(x[:, j])) + _EVEN * _STEPS
                weights[j] = (below - below[0]) / (below[-1] - below[0])
        return cls(space, weights)

    def unweighted(self, points: Array) -> Array:
        box = points.copy()
        for j, weights in self.weights.items():
            box[:, j] = np.interp(points[:, j], weights, _STEPS)
        return box

    def to_x(self, points: Array) -> Array:
        return self.space.from_box(self.unweighted(points))

    def from_x(self, x: Array) -> Array:
        points = self.space.to_uniform(x)
        for j, weights in self.weights.items():
            points[:, j] = np.interp(points[:, j], _STEPS, weights)
        return points


def _rounded(item: Input, ends: Array, nominal: float) -> tuple[float, float]:
    """As for a drawing, but never past the nominal value."""
    lower, upper = ends.tolist()
    if not item.discrete and upper > lower:
        width = min(upper - lower, lower) if item.logarithmic else upper - lower
        places = _DIGITS - 1 - math.floor(math.log10(width))
        scale = 10.0**places
        lower = round(math.ceil(lower * scale - 1e-6) / scale, places) + 0.0
        upper = round(math.floor(upper * scale + 1e-6) / scale, places) + 0.0
    return float(np.fmin(lower, nominal)), float(np.fmax(upper, nominal))
