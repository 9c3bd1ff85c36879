"""Weighted points for measuring a set: plain for a large one, importance-sampled for a rare one."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster.vq import kmeans2

from core.arrays import Array
from core.compiled import compiled, decay
from core.excursion.integration import (
    Integrand,
    Quadrature,
    importance_points,
    normal_points,
    resample,
)

_RARE = 0.03
_PILOT, _PARTICLES, _REDRAWN = 2048, 2048, 8192
_CLUSTERS = 16
_WIDENING = 1.3
_PLAIN_SHARE, _UNIT_SHARE = 0.05, 0.25


@dataclass(frozen=True)
class Mixture:
    """Gaussians in normal coordinates."""

    shares: Array
    centres: Array
    factors: Array  # Cholesky factors of the covariances

    @classmethod
    def plain(cls, dimension: int) -> Self:
        return cls(np.ones(1), np.zeros((1, dimension)), np.eye(dimension)[None])

    @classmethod
    def around(cls, particles: Array, rng: np.random.Generator) -> Self:
        """Each cluster gets its own shape, and a unit one that keeps the weights bounded."""
        dimension = particles.shape[1]
        count = min(_CLUSTERS, len(np.unique(particles, axis=0)) // (24 * dimension) + 1)
        with warnings.catch_warnings(action="ignore"):  # of empty clusters, which are skipped
            labels = kmeans2(particles, count, minit="++", rng=rng)[1]
        unit = np.eye(dimension)
        parts = [(_PLAIN_SHARE, np.zeros(dimension), unit)]
        for members in (particles[labels == label] for label in np.unique(labels)):
            share, centre = len(members) / len(particles), members.mean(axis=0)
            spread = (members - centre).T @ (members - centre) / len(members)
            shape = np.linalg.cholesky(_WIDENING * spread + 1e-6 * unit)
            parts += [(_UNIT_SHARE * share, centre, unit)]
            parts += [((1 - _PLAIN_SHARE - _UNIT_SHARE) * share, centre, shape)]
        return cls(*map(np.array, zip(*parts, strict=True)))

    def draw(self, count: int, rng: np.random.Generator) -> Quadrature:
        sizes = np.diff(np.round(np.cumsum(self.shares) * count), prepend=0).astype(int)
        runs = np.split(normal_points(count, self.centres.shape[1], rng), np.cumsum(sizes)[:-1])
        components = list(zip(sizes, self.centres, self.factors, strict=True))
        z = np.vstack([c + run @ f.T for run, (_, c, f) in zip(runs, components, strict=True)])
        inverses = np.linalg.inv(self.factors)
        heights = sizes * inverses.diagonal(axis1=1, axis2=2).prod(axis=1)
        density = _density(np.ascontiguousarray(z.T), heights, self.centres, inverses)
        return Quadrature(z, np.exp(-np.einsum("ij,ij->i", z, z) / 2) / density)


@compiled
def _density(axes: Array, heights: Array, centres: Array, inverses: Array) -> Array:
    """Σ_c height_c exp(−‖inverse_c (z − centre_c)‖² / 2), at each column z of `axes`."""
    count = axes.shape[1]
    density, squares, whitened = np.zeros(count), np.empty(count), np.empty(count)
    for c in range(len(heights)):
        squares[:] = 0
        for i in range(len(axes)):
            whitened[:] = 0
            for j in range(i + 1):
                factor, centre = inverses[c, i, j], centres[c, j]
                for k in range(len(whitened)):
                    whitened[k] += factor * (axes[j, k] - centre)
            for k in range(len(whitened)):
                squares[k] += whitened[k] ** 2
        for k in range(len(density)):
            density[k] += heights[c] * decay(squares[k] / 2)
    return density


def mixture_for(probability: Integrand, dimension: int, rng: np.random.Generator) -> Mixture:
    """A density that follows the set, given the probability of being inside it."""
    if np.exp(probability(normal_points(_PILOT, dimension, rng)).log).mean() > _RARE:
        return Mixture.plain(dimension)
    rough = Mixture.around(importance_points(probability, dimension, _PARTICLES, rng).points, rng)
    # Those particles share few ancestors. Independent ones show the set's shape better.
    rule = rough.draw(_REDRAWN, rng)
    reading = probability(rule.points)
    shares = rule.weights * np.exp(reading.log - reading.log.max())
    return Mixture.around(rule.points[resample(shares, _PARTICLES, rng)], rng)
