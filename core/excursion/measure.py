"""The measure P of a study: the inputs' distributions, or the uniform one where they have none.

Integration works in independent standard normal coordinates z, where tails are not crushed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from core.arrays import Array
from core.space import Space


@dataclass(frozen=True)
class Measure:
    space: Space
    correlation: Array | None = None  # of the Gaussian copula

    @property
    def dimension(self) -> int:
        return len(self.space.inputs)

    def from_normal(self, z: Array) -> Array:
        scores = z if self.correlation is None else z @ self._factor.T
        inputs = self.space.inputs
        uniform = not all(item.distribution for item in inputs)
        x = self.space.from_box(ndtr(scores)) if uniform else np.empty(scores.shape)
        for j, item in enumerate(inputs):
            if item.distribution:
                x[:, j] = item.distribution.from_normal(scores[:, j])
        return x

    def features(self, z: Array) -> Array:
        return self.space.to_unit(self.from_normal(z))

    def log_density(self, x: Array) -> Array:
        """Of the inputs with distributions, in their normal scores and up to a constant."""
        inputs = enumerate(self.space.inputs)
        scores = {
            j: item.distribution.to_normal(x[:, j]) for j, item in inputs if item.distribution
        }
        if not scores:
            return np.zeros(len(x))
        block = np.ix_(list(scores), list(scores))
        stacked = np.array(list(scores.values()))
        solved = np.linalg.solve((self._factor @ self._factor.T)[block], stacked)
        return np.asarray(-0.5 * (stacked * solved).sum(axis=0))

    def design_ranges(self) -> tuple[Array, Array]:
        """The part of the box that space-filling points cover: wide, but not the far tails."""
        # A Latin hypercube of half-width w has points at a radius of about w √(d/3).
        width = np.clip(6 / np.sqrt(self.dimension), 2, 4.5) * np.array([-1.0, 1.0])
        ranges = [
            item.to_box(item.distribution.from_normal(width)) if item.distribution else [0, 1]
            for item in self.space.inputs
        ]
        lower, upper = np.array(ranges, dtype=float).clip(0, 1).T
        return lower, upper

    @cached_property
    def _factor(self) -> Array:
        if self.correlation is None:
            return np.eye(self.dimension)
        return np.linalg.cholesky(self.correlation)
