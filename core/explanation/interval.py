"""A figure that the model is not sure of."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array

DRAWS = 400  # 10 of them lie past each end of an interval
REPLICATES = 8  # of a quadrature, whose spread gives its error


@dataclass(frozen=True)
class Interval:
    """A value and its 95% credible interval, as three arrays of one shape."""

    value: Array
    lower: Array
    upper: Array

    @classmethod
    def of(cls, draws: Array, value: Array | None = None) -> Self:
        """From posterior draws (k, ...). By default, the value is their median."""
        lower, median, upper = np.quantile(draws, [0.025, 0.5, 0.975], axis=0)
        value = median if value is None else value
        return cls(value, np.minimum(lower, value), np.maximum(upper, value))

    @classmethod
    def of_shares(cls, draws: Array) -> Self:
        """The value is the mean, since medians of shares do not sum to 1."""
        return cls.of(draws, draws.mean(axis=0))

    def __getitem__(self, index: int | slice) -> Self:
        return type(self)(self.value[index], self.lower[index], self.upper[index])


def error_factors(rng: Generator) -> Array:
    """Applied to r replicates (r, ...), these (k, r) give k draws of their mean's error."""
    normal = rng.standard_normal((DRAWS, REPLICATES))
    scales = REPLICATES * rng.chisquare(REPLICATES - 1, (DRAWS, 1))  # as Student's t
    return np.asarray((normal - normal.mean(axis=1, keepdims=True)) / np.sqrt(scales))


def shares_of(parts: Array) -> Array:
    """Along the last axis. A draw's part can come out below 0, and counts as none."""
    parts = parts.clip(min=0)
    totals = parts.sum(axis=-1, keepdims=True)
    return np.asarray(np.divide(parts, totals, out=np.zeros_like(parts), where=totals > 0))
