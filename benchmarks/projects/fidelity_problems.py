"""Functions with a cheap and a fine level, each of points in the unit cube."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from testbed import plate

with warnings.catch_warnings(action="ignore"):  # that pkg_resources is deprecated
    import mf2


@dataclass(frozen=True)
class Problem:
    name: str
    dimension: int
    cheap: Callable
    fine: Callable


def _on_the_cube(function):
    lower, upper = function.bounds

    def scaled(level):
        # Currin's and Park's functions divide by their first input.
        return lambda u: np.ravel(level(lower + np.maximum(u, 1e-9) * (upper - lower)))

    return Problem(function.name, function.ndim, scaled(function.low), scaled(function.high))


PLATE = Problem(
    "Plate", 5, *(partial(plate.deflection, mesh=mesh) for mesh in (plate.COARSE, plate.FINE))
)
PROBLEMS = {each.name: each for each in [*map(_on_the_cube, mf2.bi_fidelity_functions), PLATE]}
