"""One output's results, with repeated inputs merged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.arrays import Array, Indices

# Leaving one out must leave a model that has a spread to estimate.
FEWEST_SAMPLES = 3


@dataclass(frozen=True)
class Samples:
    """The sufficient statistics of the rows, sorted so that their order does not matter."""

    points: Array  # (n, d), distinct
    values: Array  # (n,), the mean result at each point
    counts: Array  # (n,), how many results that mean stands for
    scatter: Array  # (n,), their sum of squares about it

    @classmethod
    def merge(cls, points: Array, values: Array) -> Self:
        """Rows whose value is NaN have no result, and are left out."""
        known = ~np.isnan(values)
        points, values = points[known], values[known]
        distinct, first, group, counts = np.unique(
            points, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        shifts = values - values[first][group]
        mean_shifts = np.bincount(group, shifts) / counts
        scatter = np.bincount(group, (shifts - mean_shifts[group]) ** 2).astype(float)
        # A result that only repeats itself is a copy, and no evidence about the noise.
        return cls(distinct, values[first] + mean_shifts, np.where(scatter, counts, 1.0), scatter)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def dimension(self) -> int:
        return int(self.points.shape[1])

    def take(self, rows: Indices) -> Self:
        return type(self)(
            self.points[rows], self.values[rows], self.counts[rows], self.scatter[rows]
        )

    def thinned(self, size: int) -> Self:
        """At most `size` samples, always the same ones."""
        if len(self) <= size:
            return self
        return self.take(np.random.default_rng(0).permutation(len(self))[:size])

    def standardised(self) -> Self:
        """The same samples with values that span [0, 1], whatever their unit and zero."""
        span = np.ptp(self.values) or np.sqrt(self.scatter.max()) or 1.0
        values = (self.values - self.values.min()) / span
        return type(self)(self.points, values, self.counts, self.scatter / span / span)
