"""A domain that is a list of points, such as a catalogue's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from limen_core.arrays import Array
from limen_core.fast import cached_property
from limen_core.problem.designs import farthest
from limen_core.problem.domain import Domain
from limen_core.problem.history import History

# A run stands for a candidate if it is within this share of the way to the next one.
_SAME = 0.1


@dataclass(frozen=True)
class CandidateDomain(Domain):
    """Only these points can be run. The measure is still that of the inputs."""

    candidates: Array  # (c, inputs), distinct
    unused: float = np.inf  # how many are left, if none is to be run twice

    def nearest(self, x: Array) -> Array:
        return np.asarray(self.candidates[self._tree.query(self._points(x))[1]])

    def sample(self, count: int, rng: Generator) -> Array:
        return rng.permutation(self.candidates)[:count]

    def design(self, count: int, seed: int) -> Array:
        return self.fill_gaps(self.candidates[:0], count, np.random.default_rng(seed))

    def fill_gaps(self, taken: Array, count: int, rng: Generator) -> Array:
        x = rng.permutation(self.candidates)
        return x[farthest(self._points(x), self._points(taken), count)]

    def rounded(self, x: Array) -> Array:
        return self.nearest(x)

    def after(self, history: History) -> Self:
        """Less the candidates that have been run, exactly or nearly, unless results are noisy."""
        if (history.noise_sd > 0).any():
            return self
        distances, nearest = map(np.asarray, self._tree.query(self._points(history.taken), k=2))
        used = nearest[distances[:, 0] <= _SAME * distances[:, 1].clip(max=_SAME), 0]
        left = np.delete(self.candidates, used, axis=0)
        return replace(self, candidates=left if len(left) else self.candidates, unused=len(left))

    @property
    def room(self) -> float:
        return self.unused

    def _points(self, x: Array) -> Array:
        return self.measure.space.to_box(x)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._points(self.candidates))
