"""Integrands and quadrature rules, over the standard normal measure of z."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from limen_core.arrays import Array
from limen_core.constants import PLAUSIBLE_SDS, POPULATION

_WORK = 2**27  # the operations that one rule may take: a fraction of a second


@dataclass(frozen=True)
class LogValues:
    """A positive integrand at m points, with a guide to where it is not negligible.

    Far from there its logarithm is a poor guide, because it rewards wherever σ happens to be large.
    """

    log: Array  # (m,)
    distance: Array  # (m,), from where the integrand matters, and 0 within that

    @classmethod
    def of_tail(cls, log: Array, gap: Array, sd: Array | float, span: float = 1.0) -> Self:
        """An integrand that dies away as `gap` grows past `sd`. `span` is the unit of both."""
        return cls(log, np.maximum(gap - PLAUSIBLE_SDS * sd, 0) / span)

    @classmethod
    def sum(cls, terms: Sequence[Self]) -> Self:
        if len(terms) == 1:
            return terms[0]
        distance = np.min([term.distance for term in terms], axis=0)
        return cls(np.logaddexp.reduce([term.log for term in terms]), distance)

    def __mul__(self, other: Self | float) -> Self:
        if isinstance(other, LogValues):
            return type(self)(self.log + other.log, self.distance + other.distance)
        return type(self)(self.log + np.log(other), self.distance)


Integrand = Callable[[Array], LogValues]


def everywhere(points: Array) -> LogValues:
    """The integrand 1."""
    return LogValues(*np.zeros((2, len(points))))


@dataclass(frozen=True)
class Quadrature:
    """E[f] ≈ weights @ f(points)"""

    points: Array  # z, (m, inputs)
    weights: Array  # (m,)


def affordable(operations: int) -> int:
    """How many quasi-random points to use, a power of 2, if each takes this many operations."""
    return int(np.clip(2 ** int(np.log2(_WORK / operations)), POPULATION // 2, 4 * POPULATION))
