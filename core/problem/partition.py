"""Which values of one output pass."""

from dataclasses import dataclass

import numpy as np

from limen_core.arrays import Array, Mask


@dataclass(frozen=True)
class Partition:
    """The real line, cut at thresholds into segments. A threshold belongs to the one below it."""

    thresholds: Array  # (t,), increasing
    passes: Mask  # (t + 1,), for each segment

    @property
    def boundaries(self) -> Array:
        """The thresholds that pass on one side only."""
        return self.thresholds[np.diff(self.passes)]

    def holds(self, values: Array) -> Mask:
        return self.passes[np.searchsorted(self.thresholds, values)]


EVERYTHING = Partition(np.empty(0), np.array([True]))
POSITIVE = Partition(np.zeros(1), np.array([False, True]))
