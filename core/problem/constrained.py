"""A domain whose inputs are tied by constraints."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, squared_distances
from limen_core.constants import NODES
from limen_core.fast import cached_property
from limen_core.problem.designs import farthest
from limen_core.problem.domain import Domain
from limen_core.problem.measure import Measure

_HALVINGS = 20  # which find a boundary to a millionth of the way
_PROJECTIONS = 30
# Candidates for each space-filling point. With many more, all would be chosen on the boundary.
_CHOICE = 16


@dataclass(frozen=True)
class ConstrainedDomain(Domain):
    """The allowed part of the box. No method returns a point that is forbidden."""

    def nearest(self, x: Array) -> Array:
        return self._retracted(self._projected(x), self._settled)

    def sample(self, count: int, rng: Generator) -> Array:
        """From the measure, with random inputs spread as in a design where that is allowed."""
        x = self.measure.from_normal(self.measure.draw(count, rng))
        random = [bool(item.distribution) for item in self.measure.space.inputs]
        spread = self._settled(np.where(random, self._from_unit(rng.random(x.shape)), x))
        kept = self.measure.region.holds(spread)[:, None]
        return np.where(kept, self.measure.space.clip(spread), x)

    def design(self, count: int, seed: int) -> Array:
        return self.fill_gaps(self._anchors[:0], count, np.random.default_rng(seed))

    def fill_gaps(self, taken: Array, count: int, rng: Generator) -> Array:
        x = self.sample(_CHOICE * (count + min(len(taken), NODES)), rng)
        return x[farthest(self._scaled(x), self._scaled(taken), count)]

    def rounded(self, x: Array) -> Array:
        """The terms of an equality share their last decimal place, so their sum stays short."""
        region = self.measure.region
        tied = np.asarray(region.equalities[:, :-1].any(axis=0))

        def settle(x: Array) -> Array:
            x = self._settled(self._with_few_digits(x, tied))
            for j in region.pivots:  # less the arithmetic's own rounding
                x[:, j] = x[:, j].round(
                    13 - int(np.log10(np.abs(self.measure.space.bounds[:, j]).max()))
                )
            return x

        return self._retracted(x, settle)

    def _settled(self, x: Array) -> Array:
        return self.measure.region.completed(self.measure.space.clip(x))

    def _projected(self, x: Array) -> Array:
        """Onto the equalities and the box in turn, so that no one input takes all of a change."""
        space, rows = self.measure.space, self.measure.region.equalities
        steps = np.linalg.pinv(rows[:, :-1] * space.widths).T * space.widths if len(rows) else rows
        for _ in range(_PROJECTIONS if len(rows) else 0):
            x = (x - (x @ rows[:, :-1].T + rows[:, -1]) @ steps).clip(*space.bounds)
        return x

    def _retracted(self, x: Array, settle: Callable[[Array], Array]) -> Array:
        """Each forbidden point moves towards the nearest anchor, by bisection."""
        holds, x = self.measure.region.holds, settle(x)
        if (forbidden := ~holds(x)).any():
            outer = x[forbidden]
            distances = squared_distances(self._scaled(outer), self._scaled(self._anchors))
            inner = self._anchors[distances.argmin(axis=1)]
            found = inner.copy()
            for _ in range(_HALVINGS):
                held = holds(tried := settle(middle := (inner + outer) / 2))
                found[held], inner[held], outer[~held] = tried[held], middle[held], middle[~held]
            x[forbidden] = found
        return self.measure.space.clip(x)

    def _scaled(self, x: Array) -> Array:
        """In units of the allowed part's own extent."""
        extent = np.ptp(self.measure.space.to_box(self._anchors), axis=0)
        return np.asarray(self.measure.space.to_box(x) / np.where(extent > 1e-9, extent, 1))

    @cached_property
    def _anchors(self) -> Array:
        """Points that are known to be allowed."""
        return self.sample(NODES, np.random.default_rng(0))


def domain_of(measure: Measure) -> Domain:
    return ConstrainedDomain(measure) if measure.space.allowed else Domain(measure)
