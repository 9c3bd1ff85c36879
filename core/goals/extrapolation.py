"""What lies beyond the runs, where an answer rests on the model's word alone.

In standard normal coordinates, the runs reach r(u) = max_i u · z_i in the direction u. A failure
mode that no run has met may hold up to Φ(−r(u)), however smooth the response has looked so far.
If the known boundary is at the distance β, that mode could change the answer by a factor of

    1 + Φ(−r(u)) / Φ(−β)

A probe is a run past β, on the side that the model calls safe, that most lowers the mean logarithm
of this factor over the directions.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import chdtrc, log_ndtr, ndtr

from limen_core.arrays import Array, Mask, blocks
from limen_core.constants import NODES
from limen_core.goals.random_set import Coverage
from limen_core.problem.domain import Domain
from limen_core.problem.measure import Measure
from limen_core.problem.space import REACH

_RADII = np.arange(0.5, REACH - 0.9, 0.5)  # at which the boundary is looked for
_OVERSHOOT = 1.0  # past β, so that five probes surround two inputs
_WORTHWHILE = 0.05  # the least gain


def extrapolated_measure(measure: Measure, runs: Array, rng: Generator) -> float:
    """Of the points that lie further out, in their own direction, than any of the `runs` x."""
    z = measure.to_normal(measure.from_normal(measure.draw(NODES, rng)))
    free = np.ptp(z, axis=0) > 0
    reach = _reach(measure.to_normal(runs)[:, free], _unit(z[:, free]))
    return float(chdtrc(free.sum(), reach.clip(min=0) ** 2).mean())


def unreached_measure(measure: Measure, runs: Array, towards: Array) -> float:
    """Φ(−r(u)) for the `runs` x, at worst: along any one input, or `towards` a point x."""
    z = np.vstack([np.zeros(measure.dimension), measure.to_normal(runs)])
    axes = np.eye(measure.dimension)[np.ptp(z, axis=0) > 0]
    directions = np.vstack([axes, -axes, _unit(measure.to_normal(towards))])
    return float(ndtr(-_reach(z, directions).min()))


def probe(
    coverage: Callable[[Array], Coverage], runs: Array, domain: Domain, rng: Generator
) -> Array | None:
    """The best probe (1, inputs), unless none is worth a run. Like `runs`, all points are x."""
    measure, dimension = domain.measure, domain.measure.dimension
    usual = coverage(measure.from_normal(np.zeros((1, dimension)))).inside >= 0.5

    def is_unusual(z: Array) -> Mask:
        return np.asarray((coverage(measure.from_normal(z)).inside >= 0.5) != usual)

    # A mode usually depends on a few inputs, and often on one.
    drawn = rng.standard_normal((NODES // 2, dimension)) * rng.random((NODES // 2, dimension)) ** 2
    directions = _unit(np.vstack([np.eye(dimension), -np.eye(dimension), drawn]))
    taken = measure.to_normal(runs)
    unusual = is_unusual(taken)
    index = _reliability_index(is_unusual, directions[: 2 * dimension + 16], taken[unusual][-16:])
    # A run that failed would hide any other mode, so only the others vouch for a direction.
    radius, taken = index + _OVERSHOOT, np.vstack([np.zeros(dimension), taken[~unusual]])
    # The directions multiply with the inputs, but probes are to be few.
    if (np.linalg.norm(taken, axis=1) > radius - _OVERSHOOT / 2).sum() >= 2 * dimension + 6:
        return None
    # One run covers more directions if it is extreme in several inputs, but it must stay sensible.
    z = radius * directions / np.abs(directions).max(axis=1, keepdims=True).clip(min=0.75)
    safe = ~is_unusual(radius * directions)
    x = domain.nearest(measure.from_normal(z[safe]))
    there = coverage(x)
    if not len(x := x[(there.crashing < 0.25) & ((there.inside >= 0.5) == usual)]):
        return None

    def risk(reach: Array) -> Array:
        return np.asarray(np.logaddexp(0, log_ndtr(-reach) - log_ndtr(-index)))

    now, reached = risk(_reach(taken, directions[safe])), measure.to_normal(x) @ directions[safe].T
    gains = (now - risk(reached)).clip(min=0).sum(axis=1) / len(directions)
    return x[[gains.argmax()]] if gains.max() > _WORTHWHILE else None


def _reliability_index(is_unusual: Callable[[Array], Mask], rays: Array, past: Array) -> float:
    """β roughly, along the `rays` and towards the runs z that lie `past` the boundary."""
    if len(past):
        rays = np.vstack([rays, _unit(past), _unit(past.mean(axis=0, keepdims=True))])
    crossed = is_unusual(np.vstack([radius * rays for radius in _RADII])).reshape(len(_RADII), -1)
    return float(np.append(_RADII[crossed.any(axis=1)] - 0.25, _RADII[-1])[0])


def _reach(runs: Array, directions: Array) -> Array:
    parts = ((runs[part] @ directions.T).max(axis=0) for part in blocks(len(runs), len(directions)))
    return np.asarray(np.max(list(parts), axis=0))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12))
