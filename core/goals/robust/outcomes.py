"""Quadrature over the uncertain inputs, which follows a tail down to a probability of 1e-9."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import kmeans2
from scipy.special import logit, ndtr, ndtri

from limen_core.arrays import TINY, Array
from limen_core.integration.importance import Proposal
from limen_core.integration.smc import resample
from limen_core.problem.uncertainty import Uncertainty

RARE = 0.02  # above this probability, plain quasi-random outcomes reach the tail
_ELITE_SHARE = 0.1  # of the outcomes, which lead the way in each round
_ROUNDS = 6  # at most. Each gains a factor of about 100 in probability.
_CENTRES = 8  # enough for a few modes of failure, or a ring
_BLOCK = 2**15  # runs at a time
_DEFENSIVE = 0.125  # the share of plain outcomes, and that of widely spread ones


@dataclass(frozen=True)
class Outcomes:
    """N weighted outcomes of chance, shared by every design."""

    z: Array  # (N, dimension)
    weights: Array  # (N,), which sum to 1
    error_factor: float  # the error of a probability, as a share of that of random outcomes
    resolution: float  # a probability this small may have no outcome to show for it

    def error(self, within: Array) -> Array:
        """The standard error (m,) of the probability of the outcomes that are `within` (m, N)."""
        if not self.error_factor:
            return np.zeros(len(within))
        departures = within - (within @ self.weights)[:, None]
        squares = departures**2 * self.weights**2
        # However even the outcomes are, the boundary may lie anywhere between two of them.
        one = squares.sum(axis=1) / np.maximum(departures**2 @ self.weights, TINY)
        return np.asarray(np.hypot(self.error_factor * np.sqrt(squares.sum(axis=1)), 0.6 * one))

    def blocks(self, designs: Array) -> list[Array]:
        """The designs a few at a time, so that their runs fit in memory."""
        step = max(1, _BLOCK // len(self.z))
        return [designs[start : start + step] for start in range(0, len(designs), step)]

    def quantile_shares(self, values: Array, level: float, width: Array | float) -> Array:
        """Shares (m, N) under which each row of `values` averages to its quantile at `level`.

        The level is blurred by `width` in its log odds, so the result is continuous in the values.
        """
        order = np.argsort(values, axis=1)
        odds = logit(np.cumsum(self.weights[order], axis=1)[:, :-1].clip(TINY, 1 - 1e-16))
        # A level that whole outcomes meet exactly, such as 10 records of 200, counts as met.
        passed = ndtr((odds - logit(level) - 1e-7) / np.maximum(width, 1e-9))
        shares = np.empty(values.shape)
        np.put_along_axis(shares, order, np.diff(passed, prepend=0, append=1), axis=1)
        return shares


@dataclass(frozen=True)
class Sampler:
    """Draws outcomes by importance sampling, for events of a probability near `level`."""

    uncertainty: Uncertainty
    level: float = 0.5
    centres: Array | None = None  # (c, dimension), of the tail
    shares: Array | None = None  # (c,)

    def draw(self, count: int, rng: Generator) -> Outcomes:
        """About `count` of them or, if nothing else is uncertain, every one of a few scenarios."""
        tables, proposal = self.uncertainty.scenarios, self._proposal
        if len(tables) == self.uncertainty.dimension and (size := prod(tables)) <= 4 * count:
            cells = np.array(np.unravel_index(rng.permutation(size), tables)).T
            return Outcomes(ndtri((cells + 0.5) / tables), np.full(size, 1 / size), 0.0, 0.0)
        rule, strata = proposal.draw(count, rng), max(1.0, count / len(proposal.shares))
        # Scrambled nets integrate a set with an error of order N^(−1/2 − 1/2d) (Owen, 1997). The
        # factor is the most that was measured, on half-spaces and pairs of them in 1 to 20 inputs.
        gain = 1.0 if tables else 1.5 * strata ** (-0.5 / self.uncertainty.dimension)
        return Outcomes(
            rule.points, rule.weights / rule.weights.sum(), gain, 3 * self.level / count
        )

    @classmethod
    def following(
        cls,
        uncertainty: Uncertainty,
        margins: Callable[[Array, Array], Array],
        designs: Array,
        levels: tuple[float, float],
        count: int,
        rng: Generator,
    ) -> Self:
        """For the tail where `margins(designs, z)` (m, N) is negative. A round takes `count`.

        Each design's tail is widened or narrowed until its probability is within `levels`, and
        after each round the designs that needed least of that are kept. Source: the cross-entropy
        method of Rubinstein and Kroese (2004), with means alone, which is stable in many inputs.
        """
        sampler, least = cls(uncertainty, levels[0]), len(designs) // 4
        for round_ in range(_ROUNDS if levels[0] < RARE and len(designs) else 0):
            size, outcomes = count // len(designs), sampler.draw(count, rng)
            if not outcomes.error_factor:
                break
            own = rng.permutation(count)[: size * len(designs)].reshape(-1, size)
            values = margins(designs, outcomes.z[own])
            own = np.take_along_axis(own, order := values.argsort(axis=1), axis=1)
            values, weights = np.take_along_axis(values, order, axis=1), outcomes.weights[own]
            weights = weights / weights.sum(axis=1, keepdims=True)
            tails = (weights * (values < 0)).sum(axis=1).clip(*levels)
            sizes = (np.cumsum(weights, axis=1) < tails[:, None]).sum(axis=1).clip(max=size - 1)
            elite = weights * (np.arange(size) <= np.maximum(sizes, _ELITE_SHARE * size)[:, None])
            elite /= elite.sum(axis=1, keepdims=True)
            particles = outcomes.z[own.ravel()[resample(elite.ravel(), 32 * _CENTRES, rng)]]
            sampler = cls(uncertainty, float(tails.min()), *_clusters(particles, rng))
            if round_ and np.median(sizes) >= _ELITE_SHARE * size:
                break
            misses = np.abs(values[np.arange(len(sizes)), sizes])
            designs = designs[np.argsort(misses)[: max(least, (len(designs) + 1) // 2)]]
        return sampler

    @property
    def _proposal(self) -> Proposal:
        dimension = self.uncertainty.dimension
        if self.level >= RARE:
            return Proposal.plain(dimension)
        # A Gaussian this wide has its typical radius at the tail.
        wide = np.sqrt(1 + ndtri(self.level) ** 2 / dimension)
        centres, shares, scales = np.zeros((2, dimension)), np.array([0.25, 0.75]), [1, wide]
        if self.centres is not None and self.shares is not None:
            centres, scales = np.vstack([centres, self.centres]), scales + [1] * len(self.shares)
            shares = np.r_[_DEFENSIVE, _DEFENSIVE, (1 - 2 * _DEFENSIVE) * self.shares]
        return Proposal(shares, centres, np.multiply.outer(scales, np.eye(dimension)))


def _clusters(particles: Array, rng: Generator) -> tuple[Array, Array]:
    """The centres and shares of the fewest clusters that a unit Gaussian each can cover."""
    distinct, count = len(np.unique(particles, axis=0)), 1
    labels, centres = np.zeros(len(particles), np.int32), particles.mean(axis=0, keepdims=True)
    while 2 * count <= min(_CENTRES, distinct // 4):
        if np.linalg.norm(particles - centres[labels], 2) ** 2 < 1.5 * len(particles):
            break
        count *= 2
        with warnings.catch_warnings(action="ignore"):  # of empty clusters, which are dropped
            centres, labels = kmeans2(particles, count, minit="++", rng=rng)
    # A minor mode gets more than its due, since it may be the major one at another design.
    used, sizes = np.unique(labels, return_counts=True)
    return centres[used], np.sqrt(sizes) / np.sqrt(sizes).sum()
