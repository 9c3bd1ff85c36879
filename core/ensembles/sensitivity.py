"""Sobol's indices: the shares of an output's variance that each input explains."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import ndtri

from core.arrays import Array
from core.integration.integrand import affordable
from core.problem.measure import Measure
from core.problem.space import Space


def sobol_indices(mean: Callable[[Array], Array], space: Space, samples: int) -> Array:
    """The first-order and total index of each input, (2, inputs), for a model of `samples`."""
    count, measure = len(space.inputs), Measure(space)
    size = affordable(samples * (count + 2))

    def evaluate(uniform: Array) -> Array:
        return mean(measure.points(ndtri(uniform.T)))

    if count == 1:
        return np.full((2, 1), float(np.ptp(evaluate(np.linspace(0, 1, size)[None])) > 0))
    uniforms: list[Any] = [stats.uniform()] * count
    found = stats.sobol_indices(func=evaluate, n=size, dists=uniforms, rng=np.random.default_rng(0))
    first = np.clip(found.first_order, 0, 1)
    return np.array([first, np.clip(found.total_order, first, 1)])
