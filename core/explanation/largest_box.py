"""The box of the largest volume within a set, in the unit cube.

Around a box that is inside, a larger one is searched for points that are not. The boundary's
tangent planes there bound a polytope, whose largest box is a convex problem. That box is the next,
once it has been shrunk to be inside. Source of the alternation: Deits and Tedrake (2015).

A box is (2, d): its lowest and its highest corner.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.optimize import LinearConstraint, minimize
from scipy.spatial.distance import cdist

from limen_core.arrays import Array, Mask
from limen_core.constants import POPULATION
from limen_core.explanation.boundary import Membership, first_exit
from limen_core.problem.designs import sobol

Depth = Callable[[Array], Array]  # of points in the set: anything that falls towards its boundary

_STARTS, _RESTARTS, _FINALISTS = 8, 12, 3
_FIRST_GROWTH, _LATER_GROWTH = (1.5, 0.5), (0.5, 0.25, 0.1, 0.04)  # of a width, at each face
_WORTHWHILE = 0.3  # a gain in log volume, over the growth that was tried
_CUTS = 8  # at a time
_PROBES = 256  # in each generation of a search for points outside the set
_BACK_OFF = 0.002  # of the way to the boundary
_NUDGE = 0.002  # of a width, for the differences that give a tangent plane


def largest_box(
    holds: Membership, depth: Depth, nominal: Array, hints: Array, rng: Generator
) -> Array | None:
    """One that holds `nominal` (d,), in which NaN leaves an input free. `hints` are points (m, d)
    that may be in the set. There is no box if no point of the set is found.
    """
    search = _Search(holds, depth, nominal := nominal.clip(0, 1), rng)
    points = np.vstack([sobol(POPULATION, len(nominal), rng), hints])
    search.outside = points[~holds(points)]
    starts = np.unique(np.where(np.isnan(nominal), points, nominal), axis=0)
    starts = starts[holds(starts)]
    boxes: list[Array] = []
    room = cdist(starts, search.outside, "chebyshev").min(axis=1, initial=1.0)
    while len(starts) and len(boxes) < _STARTS:
        start, radius = starts[room.argmax()], room.max()
        cube = search.shrunk(np.clip([start - radius, start + radius], 0, 1), 1, start)
        boxes.append(box := search.grown(cube, _FIRST_GROWTH))
        elsewhere = ~_within(box, starts) & (np.abs(starts - start).max(axis=1) > radius)
        starts, room = starts[elsewhere], room[elsewhere]
    # A box can be wedged among obstacles. One that has lost some of its faces' room may slip past.
    while 0 < len(boxes) < _STARTS + _RESTARTS:
        boxes.append(search.grown(search.squeezed(max(boxes, key=_log_volume)), _FIRST_GROWTH))
    finalists = sorted(boxes, key=_log_volume)[-_FINALISTS:]
    grown = (search.grown(box, _LATER_GROWTH) for box in finalists)
    proven = (search.proven(box) for box in grown if _is_solid(box))
    return max(filter(_is_solid, proven), key=_log_volume, default=None)


class _Search:
    """Remembers the points that it finds outside the set, since small holes are easy to miss."""

    def __init__(self, holds: Membership, depth: Depth, nominal: Array, rng: Generator) -> None:
        self._holds, self._depth, self._nominal, self._rng = holds, depth, nominal, rng
        self.outside = np.empty((0, len(nominal)))

    def grown(self, box: Array, growths: tuple[float, ...]) -> Array:
        """Each growth is tried again for as long as it pays."""
        for growth in growths:
            gain = np.inf
            while gain > _WORTHWHILE and _is_solid(box):
                limits = (box + growth * np.outer([-1, 1], box[1] - box[0])).clip(0, 1)
                before, larger = _log_volume(box), self._fitted(box, limits, effort=1)
                # What was found on the way may show that the old box was not inside after all.
                box = max(larger, self.shrunk(box, effort=0), key=_log_volume)
                gain = (_log_volume(box) - before) / growth
        return box

    def squeezed(self, box: Array) -> Array:
        """With a few faces moved most of the way to its anchor."""
        anchor, moved = self._anchor(box), self._rng.random(box.shape) < 1.5 / box.shape[1]
        return np.where(moved, anchor + 0.1 * (box - anchor), box)

    def proven(self, box: Array) -> Array:
        """After a far harder search for what is outside. Cuts cost less volume than shrinking."""
        return self.shrunk(self._fitted(box, box, effort=8), effort=16)

    def shrunk(self, box: Array, effort: int, anchor: Array | None = None) -> Array:
        """Towards its anchor, until a search finds no point of it outside the set."""
        anchor = self._anchor(box) if anchor is None else anchor
        while _is_solid(box) and len(found := self._violations(box, effort)):
            reach = first_exit(self._holds, np.broadcast_to(anchor, found.shape), found, 3).min()
            box = anchor + (1 - _BACK_OFF) * reach * (box - anchor)
        return box

    def _fitted(self, box: Array, limits: Array, effort: int) -> Array:
        """The largest box that the tangent planes allow within `limits`, around `box`."""
        anchor, fitted = self._anchor(box), limits
        normals, offsets = np.empty((0, len(anchor))), np.empty(0)
        for _ in range(4):
            if not len(found := self._violations(fitted, effort)):
                return fitted
            for normal, point in zip(*self._tangents(box, found), strict=True):
                if (normals @ point <= offsets).all():
                    normals = np.vstack([normals, normal])
                    offsets = np.append(offsets, max(normal @ point, normal @ anchor))
            fitted = _in_polytope(normals, offsets, limits, anchor)
        return self.shrunk(fitted, effort, anchor)

    def _tangents(self, box: Array, found: Array) -> tuple[Array, Array]:
        """Outward normals and boundary points, nearest first, on rays from the box's centre."""
        centre, widths = box.mean(axis=0), box[1] - box[0]
        rays = found - centre
        reach = first_exit(self._holds, np.broadcast_to(centre, rays.shape), found, 2) + 1 / 128
        places = reach[:, None] * rays / widths
        sizes = np.abs(places).max(axis=1, keepdims=True).clip(min=1e-12)
        order = np.argsort(sizes[:, 0])
        # The nearest in each direction, as the box's faces, edges and corners divide them.
        firsts = np.unique(np.round(places / sizes)[order], axis=0, return_index=True)[1]
        chosen = order[np.sort(firsts)[:_CUTS]]
        rays, reach = rays[chosen], reach[chosen, None]

        nudges = np.where(rays > 0, -_NUDGE, _NUDGE) * widths
        shifts = nudges[:, None] * np.eye(len(centre) + 1, len(centre))  # the last is none
        near, far = (reach - 0.04).clip(min=0), reach + 0.04
        starts, ends = (np.vstack((centre + t * rays)[:, None] + shifts) for t in (near, far))
        exits = first_exit(self._holds, starts, ends, 4)
        reach = near + (far - near) * exits.reshape(len(rays), -1)
        normals = (reach[:, -1:] - reach[:, :-1]) / nudges
        # On a smooth boundary, normal · ray = 1. Elsewhere, cut across the ray's main direction.
        main = np.eye(len(centre))[np.abs(rays / widths).argmax(axis=1)] * np.sign(rays)
        normals = np.where(np.abs((normals * rays).sum(axis=1) - 1)[:, None] < 0.5, normals, main)
        return normals, centre + (1 - _BACK_OFF) * reach[:, -1:] * rays

    def _violations(self, box: Array, effort: int) -> Array:
        """Some points of the box that are outside the set. With no effort, only known ones."""
        rng, found = self._rng, [self.outside[_within(box, self.outside)]]
        if effort:
            places = _probes(effort * _PROBES, box.shape[1], rng)
            for generations_left in reversed(range(2 + effort // 2)):
                held = self._holds(points := box[0] + places * (box[1] - box[0]))
                if not (held.all() and generations_left):
                    found.append(points[~held])
                    break
                places = _offspring(places, self._depth(points), rng)
        some = [rng.permutation(points)[: 4 * _CUTS] for points in found]
        self.outside = np.vstack([self.outside, *some[1:]])
        return np.vstack(some)

    def _anchor(self, box: Array) -> Array:
        return np.where(np.isnan(self._nominal), box.mean(axis=0), self._nominal)


def _probes(count: int, dimension: int, rng: Generator) -> Array:
    """Places in a box. Faces, edges and corners leave a set first, so most coordinates are ends."""
    places = rng.random((count, dimension))
    at_an_end = rng.random(places.shape) < 1.3 * rng.random((count, 1))
    return np.where(at_an_end, places.round(), places)


def _offspring(places: Array, depths: Array, rng: Generator) -> Array:
    """The shallowest eighth, moved in a few coordinates by steps of many sizes."""
    count, dimension = places.shape
    distinct = np.unique(depths, return_index=True)[1]  # sorted, and each corner only once
    parents = places[np.resize(distinct[: count // 8], count)]
    steps = rng.standard_normal(places.shape) * np.exp(rng.uniform(-4, 1, (count, 1)))
    return np.asarray((parents + steps * (rng.random(places.shape) < 2 / dimension)).clip(0, 1))


def _in_polytope(normals: Array, offsets: Array, limits: Array, anchor: Array) -> Array:
    """The largest box within `limits` that holds `anchor`, and where normals · x ≤ offsets."""
    spans = limits - anchor  # the unknowns are the shares of these that the faces take
    costs = np.hstack([(normals * span).clip(min=0) for span in spans])
    costs /= (offsets - normals @ anchor).clip(min=1e-9)[:, None]
    lengths = np.abs(spans) / (limits[1] - limits[0]).clip(min=1e-300)

    def loss(shares: Array) -> tuple[float, Array]:
        widths = (shares.reshape(2, -1) * lengths).sum(axis=0) + 1e-9
        return -float(np.log(widths).sum()), -(lengths / widths).ravel()

    def feasible(shares: Array) -> Array:
        return np.asarray(shares / (costs @ shares).max(initial=1.0))

    highest = 1 / costs.max(axis=0, initial=1.0)
    shares = minimize(
        loss,
        feasible(highest),
        jac=True,
        method="SLSQP",
        bounds=[(0, most) for most in highest],
        constraints=LinearConstraint(costs, ub=1),
    ).x
    return np.asarray(anchor + feasible(shares.clip(0, 1)).reshape(2, -1) * spans)


def _within(box: Array, points: Array) -> Mask:
    return np.asarray(((box[0] <= points) & (points <= box[1])).all(axis=1))


def _is_solid(box: Array) -> bool:
    return bool((box[1] - box[0] > 1e-9).all())


def _log_volume(box: Array) -> float:
    return float(np.log((box[1] - box[0]).clip(min=1e-300)).sum())
