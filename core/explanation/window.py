"""The operating window: ranges of the inputs that lie wholly in the conservative set."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, Mask
from limen_core.explanation.largest_box import largest_box
from limen_core.goals.goal import Estimate
from limen_core.goals.level_set import LevelSet
from limen_core.posterior.study import Posterior
from limen_core.problem.space import Input, Space

_DIGITS = 3  # of a range's width, to which its ends are rounded inwards


@dataclass(frozen=True)
class Window:
    """The box of the largest volume, with each input on its own scale. No point is forbidden."""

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
    ) -> Self | None:
        """It holds `nominal` (inputs,), in which NaN leaves an input free. There is none if the
        conservative set has no such point. `runs` (m, inputs) help to find a small set.
        """
        random_set = goal.random_set(posterior)

        def holds(box: Array) -> Mask:
            found = goal.classify(posterior, estimate, space.to_points(x := space.from_box(box)))
            return np.logical_and(found["conservative"], ~space.forbids(x))

        def depth(box: Array) -> Array:
            return -random_set.possibly_misclassified(space.to_points(space.from_box(box))).log

        hints = space.to_uniform(space.clip(runs))
        box = largest_box(holds, depth, space.to_uniform(nominal[None])[0], hints, rng)
        if box is None:
            return None
        ends = np.array(list(map(_rounded, space.inputs, space.from_box(box).T, nominal))).T
        return cls(ends, float(np.prod(box[1] - box[0])))

    def holds(self, x: Array) -> Mask:
        return np.asarray(((self.ends[0] <= x) & (x <= self.ends[1])).all(axis=1))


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
