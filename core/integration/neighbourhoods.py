"""Draws around known runs, which keep an integrator from losing a region that has been seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, squared_distances
from limen_core.constants import NODES
from limen_core.integration.integrand import Integrand, LogValues
from limen_core.problem.measure import Measure

_SDS = np.array([0.03, 0.2, 0.8])  # in z, since a region may be of any size
_CENTRES = 32


@dataclass(frozen=True)
class Neighbourhoods:
    """An importance sample from q, an even mixture of Gaussians around c runs."""

    centres: Array  # z, (c, inputs)
    points: Array  # z, (NODES, inputs)
    values: LogValues  # of the integrand at the points

    @classmethod
    def around(cls, runs: Array, integrand: Integrand, measure: Measure, rng: Generator) -> Self:
        """Of the `runs` x, those nearest to where the integrand, a function of z, matters."""
        z = measure.to_normal(rng.permutation(runs))
        centres = z[np.argsort(integrand(z).distance, kind="stable")[:_CENTRES]]
        sds = rng.choice(_SDS, (NODES, 1))
        points = rng.choice(centres, NODES) + sds * rng.standard_normal((NODES, z.shape[1]))
        return cls(centres, points, integrand(points))

    def log_weights(self, z: Array) -> Array:
        """log φ / (N q), the weight that a draw at each z would have."""
        squares = squared_distances(self.centres, z)
        least = squares.min(axis=0)
        by_size = [
            np.log(np.exp((least - squares) * rate).sum(axis=0)) - least * rate
            for rate in 1 / (2 * _SDS**2)
        ]
        log_sum = np.logaddexp.reduce(by_size - z.shape[1] * np.log(_SDS[:, None]))
        per_component = NODES / len(self.centres) / len(_SDS)
        return np.asarray(-np.vecdot(z, z) / 2 - log_sum - np.log(per_component))
