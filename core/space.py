"""Named, bounded inputs and their map to the unit cube."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Array, Mask

# A bound that went through a file or a unit conversion may be off in its last digits.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Input:
    name: str
    lower: float
    upper: float


@dataclass(frozen=True)
class Space:
    inputs: tuple[Input, ...]

    @cached_property
    def names(self) -> list[str]:
        return [item.name for item in self.inputs]

    @cached_property
    def lower(self) -> Array:
        return np.array([item.lower for item in self.inputs], dtype=float)

    @cached_property
    def upper(self) -> Array:
        return np.array([item.upper for item in self.inputs], dtype=float)

    def to_unit(self, x: Array) -> Array:
        return (x - self.lower) / (self.upper - self.lower)

    def from_unit(self, points: Array) -> Array:
        return np.clip(self.lower + points * (self.upper - self.lower), self.lower, self.upper)

    def outside(self, x: Array, margin: float = _ROUNDING) -> Mask:
        """Which values lie past their bounds by more than `margin` times the range."""
        slack = margin * (self.upper - self.lower)
        return (x < self.lower - slack) | (x > self.upper + slack)
