"""The measure P of a study: the inputs' distributions, or the uniform one where they have none.

Integration works in independent standard normal coordinates z, where tails are not crushed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from core.arrays import Array
from core.problem.space import Space


@dataclass(frozen=True)
class Measure:
    """The inputs' joint law, as a map from z (m, inputs): the Nataf transformation."""

    space: Space
    correlation: Array | None = None  # (inputs, inputs), of the Gaussian copula

    @property
    def dimension(self) -> int:
        return len(self.space.inputs)

    def from_normal(self, z: Array) -> Array:
        """z as x."""
        scores = z if self.correlation is None else z @ np.linalg.cholesky(self.correlation).T
        inputs = self.space.inputs
        uniform = not all(item.distribution for item in inputs)
        x = self.space.from_box(ndtr(scores)) if uniform else np.empty(scores.shape)
        for j, item in enumerate(inputs):
            if item.distribution:
                x[:, j] = item.distribution.from_normal(scores[:, j])
        return x

    def to_normal(self, x: Array) -> Array:
        """x as z. A point on a bound is put just inside it."""
        scores = ndtri(self.space.to_box(x).clip(1e-4, 1 - 1e-4))
        for j, item in enumerate(self.space.inputs):
            if item.distribution:
                scores[:, j] = item.distribution.to_normal(x[:, j])
        if self.correlation is not None:
            scores = np.linalg.solve(np.linalg.cholesky(self.correlation), scores.T).T
        return np.asarray(scores)

    def points(self, z: Array) -> Array:
        """z as the points that models see."""
        return self.space.to_points(self.from_normal(z))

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
