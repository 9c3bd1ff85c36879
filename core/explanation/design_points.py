"""The most probable point of a region: the one nearest to the origin, in standard normal space.

FORM finds it from the gradient of a limit-state function. A posterior with several outputs, crashes
or a pass/fail result has none, so this minimises the distance to the region over directions.
Source: Ditlevsen and Madsen (1996), chapters 5 and 7.
"""

from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from limen_core.arrays import TINY, Array
from limen_core.explanation.boundary import Membership, along, first_exit
from limen_core.explanation.interval import shares_of
from limen_core.problem.measure import Measure

_RADII = np.linspace(0, 1.5, 49)  # along a ray, in units of a known point's distance
_TURN = 0.01  # radians, for the central differences
_ITERATIONS = 30
# How far a direction may turn. A free search can leap to another region, and is then done again.
_LEEWAYS = np.inf, 0.15
# Two points are one region's if a path joins them on which the density dips by at most √e.
_DIPS = np.array([0.02, 0.25, 0.5, 1.0])  # of the squared distance


def design_point(inside: Membership, known: Array, centroid: Array) -> Array:
    """Of the region that holds the point `known`. Its `centroid` is a hint for the direction."""
    reach = float(np.linalg.norm(known))
    starts = _unit(np.array([centroid, known]))
    distances = _distances(inside, starts, reach)
    if not distances.min():
        return 0 * known
    steps = _TURN * np.vstack([0 * known, np.eye(len(known)), -np.eye(len(known))])

    def distance(direction: Array) -> tuple[float, Array]:
        found = _distances(inside, _unit(direction + steps), reach) / reach
        ahead, behind = found[1:].reshape(2, -1)
        return float(found[0]), (ahead - behind) / (2 * _TURN)

    options: Any = {"maxfun": _ITERATIONS, "maxls": 6, "gtol": 1e-3}
    start = starts[distances.argmin()]
    for leeway in _LEEWAYS:
        bounds = Bounds(start - leeway, start + leeway)
        turned = minimize(distance, start, jac=True, bounds=bounds, options=options).x
        directions = _unit(np.array([start, turned]))
        distances = _distances(inside, directions, reach)
        found: Array = directions[distances.argmin()] * distances.min()
        if distances.min() < reach and joined(inside, known, found):
            return found
    return known


def joined(inside: Membership, a: Array, b: Array) -> bool:
    """Whether two design points are one, or lie on one ridge, as all do around a ball."""
    if _unit(a) @ _unit(b) < -0.5:  # no one arc joins points on opposite sides
        return False
    way = np.linspace(0, 1, 17)[1:-1, None]
    squares = (1 - way) * (a @ a) + way * (b @ b) + _DIPS[:, None, None] * 4 * way * (1 - way)
    arcs = np.sqrt(squares) * _unit((1 - way) * _unit(a) + way * _unit(b))
    passable = inside(arcs.reshape(-1, len(a))).reshape(len(_DIPS), -1).all(axis=1)
    return bool(passable.any() or np.linalg.norm(a - b) < 0.1)


def importance_factors(z: Array, measure: Measure) -> Array:
    """FORM's α² at a design point or, for correlated inputs, Der Kiureghian's γ²."""
    return shares_of(gradient_in_scores(z, measure) ** 2)


def gradient_in_scores(z: Array, measure: Measure) -> Array:
    """Of ‖z‖²/2 in the inputs' own normal scores u, which is R⁻¹u for a correlation R."""
    if measure.correlation is None:
        return z
    return np.asarray(z @ np.linalg.inv(np.linalg.cholesky(measure.correlation)))


def _distances(inside: Membership, directions: Array, reach: float) -> Array:
    """To where each ray enters the stretch of the set that is nearest to the radius `reach`."""
    rays, places = reach * directions, np.arange(len(_RADII))
    held = along(inside, 0 * rays, rays, _RADII)
    nearest = np.where(held, np.abs(_RADII - 1), np.inf).argmin(axis=1)
    before = np.where(~held & (places < nearest[:, None]), places, -1).max(axis=1)
    outer, inner = _RADII[before + 1], _RADII[before.clip(min=0)]
    back = first_exit(inside, outer[:, None] * rays, inner[:, None] * rays, 5)
    return np.asarray(
        reach * np.where(held.any(axis=1), outer + back * (inner - outer), _RADII[-1])
    )


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + TINY))
