"""Weighted points for measuring a set: plain for a large one, importance-sampled for a rare one."""

import warnings
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import kmeans2

from limen_core.arrays import Array
from limen_core.constants import MANY_INPUTS, POPULATION, SAMPLES_PER_INPUT
from limen_core.fast.loops import gaussian_sum
from limen_core.integration.integrand import Integrand, Quadrature
from limen_core.integration.smc import importance_points, resample
from limen_core.problem.designs import normal_points
from limen_core.problem.measure import Measure

_RARE = 0.03  # above this measure, plain quasi-random points do as well
_MOST_CLUSTERS = 16  # each is a pass over every point
_DEFENSIVE = 0.3  # the share of the draws that have unit covariance, which bounds the weights


@dataclass(frozen=True)
class Proposal:
    """A mixture of c Gaussians in z, for defensive importance sampling (Hesterberg, 1995)."""

    shares: Array  # (c,)
    centres: Array  # (c, inputs)
    factors: Array  # (c, inputs, inputs), the Cholesky factors of the covariances

    @classmethod
    def plain(cls, dimension: int) -> Self:
        return cls(np.ones(1), np.zeros((1, dimension)), np.eye(dimension)[None])

    @classmethod
    def around(cls, particles: Array, rng: Generator) -> Self:
        """Each cluster gets its own shape, and a unit one that keeps the weights bounded."""
        dimension = particles.shape[1]
        supported = len(np.unique(particles, axis=0)) // (SAMPLES_PER_INPUT * dimension)
        count = min(_MOST_CLUSTERS, supported + 1)
        with warnings.catch_warnings(action="ignore"):  # of empty clusters, which are skipped
            labels = kmeans2(particles, count, minit="++", rng=rng)[1]
        unit = np.eye(dimension)
        # The first is for a part that the particles missed.
        parts: list[tuple[float, Array, Array]] = [(_DEFENSIVE**2, np.zeros(dimension), unit)]
        for members in (particles[labels == label] for label in np.unique(labels)):
            share, centre = len(members) / len(particles), members.mean(axis=0)
            shape = np.linalg.cholesky(_covariance(members - centre, centre) + 1e-6 * unit)
            parts += [((1 - _DEFENSIVE) * _DEFENSIVE * share, centre, unit)]
            parts += [((1 - _DEFENSIVE) * share, centre, shape)]
        return cls(*map(np.array, zip(*parts, strict=True)))

    @classmethod
    def mixed(cls, parts: Sequence[Self]) -> Self:
        """In equal shares."""
        shares, centres, factors = map(np.concatenate, zip(*map(astuple, parts), strict=True))
        return cls(shares / len(parts), centres, factors)

    def draw(self, count: int, rng: Generator) -> Quadrature:
        """Quasi-random points, each weighted by φ over the mixture's density."""
        sizes = np.diff(np.round(np.cumsum(self.shares) * count), prepend=0).astype(int)
        runs = np.split(normal_points(count, self.centres.shape[1], rng), np.cumsum(sizes)[:-1])
        components = list(zip(sizes, self.centres, self.factors, strict=True))
        z = np.vstack([c + run @ f.T for run, (_, c, f) in zip(runs, components, strict=True)])
        inverses = np.linalg.inv(self.factors)
        heights = sizes * inverses.diagonal(axis1=1, axis2=2).prod(axis=1)
        density = gaussian_sum(np.ascontiguousarray(z.T), heights, self.centres, inverses)
        return Quadrature(z, np.exp(-np.einsum("ij,ij->i", z, z) / 2) / density)


def _covariance(offsets: Array, centre: Array) -> Array:
    """A cluster's, widened. In many inputs, errors in its entries would multiply in the weights, so
    it has one variance towards the centre, and one across.
    """
    count, dimension = offsets.shape
    if dimension <= MANY_INPUTS:
        return np.asarray((1 + _DEFENSIVE) * offsets.T @ offsets / count)
    axis = centre / np.linalg.norm(centre)
    along = np.mean((offsets @ axis) ** 2)
    across = (np.sum(offsets**2) / count - along) / (dimension - 1)
    return np.asarray(
        across * np.eye(dimension) + ((1 + _DEFENSIVE) * along - across) * np.outer(axis, axis)
    )


def proposal_for(region: Integrand, measure: Measure, runs: Array, rng: Generator) -> Proposal:
    """A density that follows a set, given an integrand that is near 1 inside it and 0 outside."""
    share = np.exp(region(measure.points(measure.draw(POPULATION, rng))).log).mean()
    if share * measure.share > _RARE:
        return Proposal.plain(measure.dimension)
    particles = importance_points(region, measure, runs, POPULATION, rng, 2 * POPULATION).points
    # Those particles share few ancestors. Independent ones show the set's shape better.
    rule = Proposal.around(particles, rng).draw(4 * POPULATION, rng)
    logs = np.where(measure.allows(rule.points), region(measure.points(rule.points)).log, -np.inf)
    shares = rule.weights * np.exp(logs - logs.max())
    refined = rule.points[resample(shares, POPULATION, rng)]
    # Heavy weights can leave that sample with a few points, so the particles keep a say.
    return Proposal.around(np.vstack([refined, particles[::4]]), rng)
