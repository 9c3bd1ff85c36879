"""Shapley effects: shares of an output's variance that sum to 1, even if inputs are correlated.

A chain starts at a point, and draws the inputs afresh one more at a time, in a random order, given
those that are left. Half the squared change since the start estimates the variance that the fresh
inputs J explain, E[Var(f | the rest)], and each input is credited with what it adds to that.
Sources: Song, Nelson and Staum (2016); Goda (2021).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, Indices
from limen_core.problem.designs import normal_points
from limen_core.problem.measure import Measure


@dataclass(frozen=True)
class Chains:
    """c chains through d inputs."""

    z: Array  # (c, d + 1, d), in the measure's independent coordinates
    places: Indices  # (c, d), the step at which each input is first drawn afresh

    @classmethod
    def draw(cls, measure: Measure, count: int, rng: Generator) -> Self:
        d = measure.dimension
        correlation = np.eye(d) if measure.correlation is None else measure.correlation
        first, second, keys = np.hsplit(normal_points(count, 3 * d, rng), 3)
        order = np.argsort(keys, axis=1)
        ranks = np.argsort(order, axis=1)
        # With a Cholesky factor in that order, new values for the last k independent coordinates
        # draw the last k inputs from their law given the others.
        factors = np.linalg.cholesky(correlation[order[:, :, None], order[:, None, :]])
        first, second = (np.take_along_axis(each, order, 1)[:, None] for each in (first, second))
        fresh = np.arange(d) >= d - np.arange(d + 1)[:, None]
        ordered = np.where(fresh, second, first) @ factors.transpose(0, 2, 1)
        scores = np.take_along_axis(ordered, ranks[:, None], 2)
        return cls(scores @ np.linalg.inv(np.linalg.cholesky(correlation)).T, d - 1 - ranks)

    def effects(self, values: Array) -> Array:
        """Each input's part of the variance (..., d), from the output (..., c · (d + 1)) at z."""
        values = values.reshape(*values.shape[:-1], *self.z.shape[:2])
        gains = np.diff((values - values[..., :1]) ** 2 / 2)
        return np.asarray(gains[..., np.arange(len(self.z))[:, None], self.places].mean(axis=-2))
