"""Integrals over a study's set, as posterior draws."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, Indices
from limen_core.explanation.interval import DRAWS, REPLICATES, error_factors
from limen_core.goals.random_set import RandomSet
from limen_core.goals.set_estimate import quadrature, uncertain_nodes
from limen_core.problem.measure import Measure

_NEGLIGIBLE = 1e-3  # of the mean mass


@dataclass(frozen=True)
class SetSample:
    """The estimate's own two rules, for any integrand g: a quadrature of g over the likelier
    points, and n nodes at which k joint draws depart from those.
    """

    z: Array  # (m, inputs), the nodes last
    chances: Array  # (m,), of being inside
    masses: Array  # (m,), which are 0 at the nodes
    replicates: Indices  # (m,), of the quadrature
    errors: Array  # (k, replicates)
    departures: Array  # (k, n), weighted

    @classmethod
    def of(cls, random_set: RandomSet, measure: Measure, runs: Array, rng: Generator) -> Self:
        rule, nodes = (
            each(random_set, measure, runs, rng) for each in (quadrature, uncertain_nodes)
        )
        z, count = np.vstack([rule.points, nodes.points]), len(rule.points)
        chances = random_set.coverage(measure.points(z)).inside
        masses = np.pad(rule.weights, (0, len(z) - count)) * (chances >= 0.5)
        drawn = random_set.draw(measure.points(nodes.points), DRAWS, rng).inside
        places = np.arange(len(z))
        kept = (masses > _NEGLIGIBLE * masses.mean()) | (places >= count)
        replicates = places * REPLICATES // count % REPLICATES
        departures = (drawn - (chances[count:] >= 0.5)) * nodes.weights
        errors = error_factors(rng)
        return cls(z[kept], chances[kept], masses[kept], replicates[kept], errors, departures)

    def integrals(self, values: Array) -> Array:
        """Draws (k, q) of the integrals of q functions, from their values (m, q) at z."""
        parts = (np.equal.outer(range(REPLICATES), self.replicates) * self.masses) @ values
        at_nodes = values[-self.departures.shape[1] :]
        return np.asarray((1 + REPLICATES * self.errors) @ parts + self.departures @ at_nodes)

    @property
    def totals(self) -> Array:
        """Draws (k,) of the set's measure."""
        return self.integrals(np.ones((len(self.z), 1)))[:, 0].clip(0, 1)
