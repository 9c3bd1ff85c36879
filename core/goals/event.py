"""Conditions on outputs, and how they combine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul

import numpy as np

from limen_core.arrays import Array, Mask
from limen_core.fast import cached_property
from limen_core.problem.partition import Partition


@dataclass(frozen=True)
class Condition:
    """lower < the output ≤ upper. One bound may be infinite."""

    output: int  # its column in y
    lower: float
    upper: float


@dataclass(frozen=True)
class Event:
    """That all of the conditions hold, or that any does. Outputs are taken as independent."""

    conditions: list[Condition]
    needs_all: bool = True  # or any

    @cached_property
    def outputs(self) -> list[int]:
        return sorted({condition.output for condition in self.conditions})

    @cached_property
    def partitions(self) -> list[Partition]:
        """Conditions on one output are not independent, so they are merged."""
        return [self._partition(output) for output in self.outputs]

    def combine(self, parts: Sequence[Array]) -> Array:
        """The event's probability from its outputs' independent ones, or its 0/1 from theirs."""
        return reduce(mul if self.needs_all else lambda p, q: p + q - p * q, parts)

    def holds(self, y: Array) -> Mask:
        """At results y (m, outputs). A missing result meets no condition."""
        held = [(c.lower < y[:, c.output]) & (y[:, c.output] <= c.upper) for c in self.conditions]
        return np.asarray(np.all(held, axis=0) if self.needs_all else np.any(held, axis=0))

    def _partition(self, output: int) -> Partition:
        own = [condition for condition in self.conditions if condition.output == output]
        thresholds = np.setdiff1d([(float(c.lower), c.upper) for c in own], [-np.inf, np.inf])
        ends = np.append(thresholds, np.inf)
        held = [(c.lower < ends) & (ends <= c.upper) for c in own]
        return Partition(
            thresholds, np.all(held, axis=0) if self.needs_all else np.any(held, axis=0)
        )
