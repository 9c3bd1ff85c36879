"""Sobol's indices: the shares of an output's variance that each input explains."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from core.arrays import Array
from core.space import Space

_SIZES = 10, 13  # the estimator's base sample, as powers of 2
_WORK = 2e8  # points times samples: a few seconds


def sobol_indices(mean: Callable[[Array], Array], space: Space, samples: int) -> Array:
    """The first-order and total index of each input, for a model of this many samples."""
    count = len(space.inputs)
    power = int(np.clip(np.log2(_WORK / samples / (count + 2)), *_SIZES))

    def evaluate(uniform: Array) -> Array:
        return mean(space.to_unit(space.from_design(np.clip(uniform.T, 1e-12, 1 - 1e-12))))

    if count == 1:
        return np.full((2, 1), float(np.ptp(evaluate(np.linspace(0, 1, 2**power)[None])) > 0))
    uniforms: list[Any] = [stats.uniform()] * count
    indices = stats.sobol_indices(
        func=evaluate, n=2**power, dists=uniforms, rng=np.random.default_rng(0)
    )
    first = np.clip(indices.first_order, 0, 1)
    return np.array([first, np.clip(indices.total_order, first, 1)])
