"""Sobol's indices: the shares of an output's variance that each input explains."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from limen_core.arrays import Array
from limen_core.constants import EXACT_SAMPLES
from limen_core.integration.integrand import affordable
from limen_core.problem.measure import Measure
from limen_core.problem.samples import is_constant
from limen_core.problem.space import Space

_SLICES = 32


def sobol_indices(mean: Callable[[Array], Array], space: Space, samples: int) -> Array:
    """The first-order and total index of each input, (2, inputs), for a model of `samples`."""
    count, measure = len(space.inputs), Measure(space)
    size = affordable(min(samples, EXACT_SAMPLES) * (count + 2))
    if space.allowed:
        return _of_tied_inputs(mean, measure, size)

    def evaluate(uniform: Array) -> Array:
        values = mean(measure.points(ndtri(uniform.T)))
        return 0 * values if is_constant(values) else values

    if count == 1:
        return np.full((2, 1), float(np.ptp(evaluate(np.linspace(0, 1, size)[None])) > 0))
    uniforms: list[Any] = [stats.uniform()] * count
    found = stats.sobol_indices(func=evaluate, n=size, dists=uniforms, rng=np.random.default_rng(0))
    first = np.clip(found.first_order, 0, 1)
    return np.array([first, np.clip(found.total_order, first, 1)])


def tied_groups(space: Space) -> list[list[int]]:
    """The columns of each set of inputs that constraints link."""
    return [group for group in _groups(space) if len(group) > 1]


def _groups(space: Space) -> list[list[int]]:
    uses = [[name in part.names for name in space.names] for part in space.allowed]
    mentions = np.reshape(uses, (-1, len(space.names))).astype(float)
    count, labels = connected_components(mentions.T @ mentions, directed=False)
    return [np.flatnonzero(labels == label).tolist() for label in range(count)]


def _of_tied_inputs(mean: Callable[[Array], Array], measure: Measure, size: int) -> Array:
    """From allowed points alone, since the model knows nothing of others.

    Groups are independent of each other, so Jansen's total index holds for a whole group. The
    first-order index Var E[y | x_j] / Var y needs no independence, and is taken over slices of x_j.
    """
    rng, space = np.random.default_rng(0), measure.space
    x = measure.from_normal(measure.draw(4 * size, rng))
    y, other = mean(space.to_points(x)), rng.permutation(x)[:size]
    indices = np.zeros((2, measure.dimension))
    if np.ptp(y) <= 1e-12 * np.abs(y).max():
        return indices
    for group in _groups(space):
        mixed = x[:size].copy()
        mixed[:, group] = other[:, group]
        indices[1, group] = np.mean((mean(space.to_points(mixed)) - y[:size]) ** 2) / 2 / y.var()
    for j, values in enumerate(x.T):
        edges = np.quantile(values, np.linspace(0, 1, _SLICES + 1)[1:-1])
        slices = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
        indices[0, j] = (np.bincount(slices, y) / np.bincount(slices))[slices].var() / y.var()
    return np.maximum.accumulate(indices.clip(0, 1))
