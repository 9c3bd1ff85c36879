"""The measure P of a study: the inputs' distributions, or the uniform one where they have none.

Integration works in independent standard normal coordinates z, where tails are not crushed.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from limen_core.arrays import Array, Mask
from limen_core.constants import POPULATION
from limen_core.fast import cached_property
from limen_core.problem.designs import normal_points
from limen_core.problem.region import ConstraintError, Region
from limen_core.problem.space import Space

_VALUES_TRIED = 2**20  # at once, in drawing and rejecting: some tens of milliseconds
_LEAST_SHARE = 2e-5  # of what is drawn. Below it, finding allowed points takes too long.
_SEEDS, _MOVES = 16, 40  # where draws run short: the fewest to start from, and the steps to spread
_REPLICATES = 8
_NEGLIGIBLE = 1e-9  # a tail's probability that is not worth drawing from


@dataclass(frozen=True)
class Measure:
    """The inputs' joint law, as a map from z (m, inputs): the Nataf transformation.

    With constraints it is that law given that they hold. The map keeps the equalities, and ignores
    their pivots' columns of z. Where it gives a forbidden point, `density` is 0.
    """

    space: Space
    correlation: Array | None = None  # (inputs, inputs), of the Gaussian copula

    @property
    def dimension(self) -> int:
        return len(self.space.inputs)

    def from_normal(self, z: Array) -> Array:
        """z as x."""
        x = self._completed(z)
        if pivots := self.region.pivots:
            x[:, pivots] = self.space.clip(x)[:, pivots]
        return x

    def to_normal(self, x: Array) -> Array:
        """x as z. A point on a bound is put just inside it."""
        uniform = self.space.to_uniform(x)
        for slab in self.region.slabs:
            uniform = slab.inverse(uniform)
        scores = ndtri(uniform.clip(1e-4, 1 - 1e-4))
        for j, item in enumerate(self.space.inputs):
            if item.distribution:
                scores[:, j] = item.distribution.to_normal(x[:, j])
        if self.correlation is not None:
            scores = np.linalg.solve(self._factor, scores.T).T
        return np.asarray(scores)

    def points(self, z: Array) -> Array:
        """z as the points that models see."""
        return self.space.to_points(self.from_normal(z))

    def draw(self, count: int, rng: Generator) -> Array:
        """Quasi-random z that follow P, with equal weights."""
        if not self.space.allowed:
            return normal_points(count, self.dimension, rng)
        z = self._allowed_among(int(1.1 * (count + _SEEDS) / self.share), rng)
        while len(z) < min(count, _SEEDS):
            z = np.vstack([z, self._allowed_among(int(_SEEDS / self.share), rng)])
        if len(z) >= count:
            return z[:count]
        # Copies of exact draws stay exact under Crank–Nicolson steps that keep to what is allowed.
        copies = z[np.arange(count - len(z)) % len(z)]
        for _ in range(_MOVES):
            sizes = 10 ** rng.uniform(-2, 0, (len(copies), 1))
            moved = np.sqrt(1 - sizes**2) * copies + sizes * rng.standard_normal(copies.shape)
            copies = np.where(self.allows(moved)[:, None], moved, copies)
        return np.vstack([z, copies])

    def allows(self, z: Array) -> Mask:
        if not self.space.allowed:
            return np.ones(len(z), dtype=bool)
        return self.region.holds(self._completed(z))

    def density(self, z: Array) -> Array:
        """dP/dφ, by which weights for the standard normal law become weights for P."""
        return self.allows(z) / self.share

    @cached_property
    def share(self) -> float:
        """The probability that a standard normal z is allowed."""
        return float(self._shares.mean())

    @property
    def share_error(self) -> float:
        """The relative standard error of `share`, and so of every integral with `density`."""
        return float(self._shares.std(ddof=1) / np.sqrt(_REPLICATES) / self.share)

    def beyond(self, z: Array) -> Mask:
        """Whether a distribution puts each point past a bound, where no run can go."""
        return np.asarray(self.space.outside(self.from_normal(z), 0)[:, self._with_laws].any(1))

    @cached_property
    def cut_off(self) -> float:
        """The probability of being `beyond`.

        Draws past each bound in turn count for 1 over the number of bounds that they are past
        (Owen, Maximov and Chertkov, 2019).
        """
        tails = [
            (
                side * self._factor[j],
                side * float(law.to_normal(np.nextafter(bound, side * np.inf))),
            )
            for j, item in enumerate(self.space.inputs)
            if (law := item.distribution)
            for side, bound in ((-1, item.lower), (1, item.upper))
            if (law.support[side > 0] - bound) * side > 0
        ]
        total, rng = 0.0, np.random.default_rng(0)
        for direction, score in tails:
            if (probability := ndtr(-score)) > _NEGLIGIBLE:
                z = normal_points(POPULATION, self.dimension, rng)
                along = z @ direction
                z += np.outer(-ndtri(ndtr(-along) * probability) - along, direction)
                counts = np.maximum(sum(z @ other > start for other, start in tails), 1)
                probability *= np.mean((self.density(z) if self._laws_are_tied else 1) / counts)
            total += probability
        return min(1.0, float(total))

    def log_density(self, x: Array) -> Array:
        """Of the inputs with distributions, in their normal scores and up to a constant."""
        inputs = enumerate(self.space.inputs)
        scores = {
            j: item.distribution.to_normal(x[:, j]) for j, item in inputs if item.distribution
        }
        if not scores:
            return np.zeros(len(x))
        z = solved = np.array(list(scores.values()))
        if self.correlation is not None:
            solved = np.linalg.solve(self.correlation[np.ix_(list(scores), list(scores))], z)
        return np.asarray(-0.5 * (z * solved).sum(axis=0))

    @cached_property
    def region(self) -> Region:
        return Region.of(self.space, self._with_laws | self._correlated)

    def _completed(self, z: Array) -> Array:
        scores = z if self.correlation is None else z @ self._factor.T
        x: Array = np.empty(scores.shape)
        if not self._with_laws.all():
            box = ndtr(scores)
            for slab in self.region.slabs:
                box = slab.forward(box)
            x = self.space.from_box(box)
        for j, item in enumerate(self.space.inputs):
            if item.distribution:
                x[:, j] = item.distribution.from_normal(scores[:, j])
        return self.region.completed(x) if self.region.pivots else x

    @cached_property
    def _shares(self) -> Array:
        """Independent estimates of `share`."""
        if not self.space.allowed:
            return np.ones(_REPLICATES)
        rng, found, each = np.random.default_rng(0), np.zeros(_REPLICATES), 0
        while found.sum() < 2 * POPULATION and _REPLICATES * each < _SEEDS / 2 / _LEAST_SHARE:
            count = min(each or POPULATION, _VALUES_TRIED // self.dimension)
            found += [len(self._allowed_among(count, rng)) for _ in range(_REPLICATES)]
            each += count
        if found.mean() < _LEAST_SHARE * each:
            raise ConstraintError(
                f"only {found.sum():.0f} of {_REPLICATES * each:,} points that were tried within "
                "the bounds obey these. Check them, or narrow the bounds to what they leave"
            )
        return found / each

    def _allowed_among(self, count: int, rng: Generator) -> Array:
        z = normal_points(min(count, _VALUES_TRIED // self.dimension), self.dimension, rng)
        return z[self.allows(z)]

    @cached_property
    def _factor(self) -> Array:
        identity = np.eye(self.dimension)
        return identity if self.correlation is None else np.linalg.cholesky(self.correlation)

    @cached_property
    def _with_laws(self) -> Mask:
        return np.array([bool(item.distribution) for item in self.space.inputs])

    @cached_property
    def _correlated(self) -> Mask:
        return np.asarray(np.count_nonzero(self._factor @ self._factor.T, axis=1) > 1)

    @cached_property
    def _laws_are_tied(self) -> bool:
        random = zip(self.space.names, self._with_laws | self._correlated, strict=True)
        return any(is_random and name in self.space.tied for name, is_random in random)
