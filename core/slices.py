"""Which plane through many inputs shows the most of a set's boundary, or of a response."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.stats import qmc

from limen_core.arrays import TINY, Array, Mask
from limen_core.problem.constrained import domain_of
from limen_core.problem.measure import Measure
from limen_core.problem.region import ConstraintError, Region
from limen_core.problem.space import Space

_STEPS = 9  # along a line, or each side of a trial plane
_PROBES, _RAYS, _RIVAL_INPUTS = 128, 4, 4
_NEGLIGIBLE = 0.05  # of the strongest input's effect
# A slice through the middle is the easiest to read, so it need only show this share of the best.
_MIDDLE_SUFFICES = 0.7


@dataclass(frozen=True)
class Survey:
    """Searches a model for slices worth showing.

    `inside` maps x (m, inputs) to (m,), and `responses` maps it to (m, outputs).
    """

    space: Space
    inside: Callable[[Array], Mask]
    responses: Callable[[Array], Array]

    def influential(self, held: Array) -> list[int]:
        """The inputs that move a response away from `held`, the strongest first. At least two."""
        count = len(held)
        x = np.vstack([grid(self.space, held, [j], _STEPS) for j in range(count)])
        swings = np.ptp(self.responses(x).reshape(count, _STEPS, -1), axis=1)
        effects = (swings / np.maximum(swings.max(axis=0), TINY)).max(axis=1)
        order: list[int] = np.argsort(-effects, kind="stable").tolist()
        return order[: max(2, int((effects > _NEGLIGIBLE).sum()))]

    def boundary_point(self, runs: Array) -> Array:
        """Just past the boundary, and as near the middle as is found. With no boundary, that."""
        centre, measure = middle(self.space), Measure(self.space)
        box = qmc.Sobol(len(centre), rng=0).random(_PROBES)
        probes = np.vstack(
            [centre, domain_of(measure).nearest(self.space.from_box(box)), runs[-_PROBES:]]
        )
        side, *sides = self.inside(probes)
        if not len(beyond := probes[1:][np.not_equal(sides, side)]):
            return centre

        def nearest_first(x: Array) -> Array:
            return np.asarray(x[np.argsort(np.linalg.norm(measure.to_normal(x), axis=1))])

        ends = nearest_first(beyond)[:_RAYS]
        rays = self.space.clip(np.linspace(centre, ends, 2 * _STEPS).reshape(-1, len(centre)))
        found = nearest_first(np.vstack([ends, rays[self.inside(rays) != side]]))[0]
        # An input that does not matter may as well stay at its middle.
        plain, moved = centre.copy(), self.influential(found)
        plain[moved] = found[moved]
        return plain

    def best_plane(self, runs: Array) -> tuple[list[int], Array]:
        """The pair of inputs along which the boundary is longest, and where to hold the others."""
        found, centre = self.boundary_point(runs), middle(self.space)
        pairs = list(map(list, combinations(self.influential(found)[:_RIVAL_INPUTS], 2)))
        planes = [(pair, held) for held in (centre, found) for pair in pairs]
        x = np.vstack([grid(self.space, held, pair, _STEPS) for pair, held in planes])
        inside = self.inside(x).reshape(len(planes), _STEPS, _STEPS)
        lengths = sum(np.diff(inside, axis=axis).sum(axis=(1, 2)) for axis in (1, 2))
        favour = np.repeat([1, _MIDDLE_SUFFICES], len(pairs))
        return planes[int(np.argmax(lengths * favour))] if np.any(lengths) else (pairs[0], found)


def middle(space: Space) -> Array:
    """The median of each input that has a distribution, and the middle of each other one."""
    return np.asarray(Measure(space).from_normal(np.zeros((1, len(space.inputs))))[0])


def grid(space: Space, held: Array, varied: list[int], steps: int) -> Array:
    """Points that span the `varied` inputs' ranges, the first changing fastest.

    Other inputs keep any equalities, as far as their bounds let them.
    """
    x, box = np.tile(held, (steps ** len(varied), 1)), np.linspace(0, 1, steps)
    # A stock size stands for the values nearest to it, however unevenly the sizes are spaced.
    values = np.meshgrid(*(replace(space.inputs[j], values=()).from_box(box) for j in varied))
    x[:, varied] = np.column_stack([axis.ravel() for axis in values])
    region = balance(space, varied)
    moved = varied + (region.pivots if region else [])
    x[:, moved] = space.clip(region.completed(x) if region else x)[:, moved]
    return x


def balance(space: Space, varied: list[int]) -> Region | None:
    """Its pivots keep the equalities while the `varied` inputs move, if any others can."""
    unable = [j in varied or item.discrete for j, item in enumerate(space.inputs)]
    with suppress(ConstraintError):
        return Region.of(space, np.array(unable))
    return None
