"""What a study looks for: a set where conditions hold, or an output's extreme."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from core.arrays import Array, Mask

CrashSide = Literal["unknown", "inside", "outside"]


@dataclass(frozen=True)
class Condition:
    """lower < the output ≤ upper. One bound may be infinite."""

    output: int
    lower: float
    upper: float


@dataclass(frozen=True)
class Partition:
    """One output's line, cut at its thresholds into segments that pass or do not."""

    cuts: Array
    passes: Mask  # one more than there are cuts

    def holds(self, values: Array) -> Mask:
        return self.passes[np.searchsorted(self.cuts, values)]


@dataclass(frozen=True)
class Event:
    conditions: list[Condition]
    needs_all: bool = True  # or any
    crash_side: CrashSide = "unknown"

    @cached_property
    def outputs(self) -> list[int]:
        return sorted({condition.output for condition in self.conditions})

    @cached_property
    def partitions(self) -> list[Partition]:
        """Conditions on one output are not independent, so they are merged."""
        return [self._partition(output) for output in self.outputs]

    def combine(self, parts: Sequence[Array]) -> Array:
        """The event's probability from its outputs' independent ones, or its 0/1 from theirs."""
        total = parts[0]
        for part in parts[1:]:
            total = total * part if self.needs_all else total + part - total * part
        return total

    def _partition(self, output: int) -> Partition:
        own = [condition for condition in self.conditions if condition.output == output]
        cuts = np.unique([b for c in own for b in (c.lower, c.upper) if np.isfinite(b)])
        ends = np.append(cuts, np.inf)
        held = [(c.lower < ends) & (ends <= c.upper) for c in own]
        return Partition(cuts, np.all(held, axis=0) if self.needs_all else np.any(held, axis=0))


@dataclass(frozen=True)
class Extreme:
    output: int
    sign: int  # 1 to minimise, −1 to maximise

    @property
    def outputs(self) -> list[int]:
        return [self.output]


Goal = Event | Extreme
