"""How an output's results relate to the smooth function f behind them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from limen_core.arrays import Array
from limen_core.problem.known import KnownOutput
from limen_core.problem.scales import LINEAR, Scale


@dataclass(frozen=True)
class Output:
    """A result is f, rounded to `origin` plus a multiple of `step`, and kept within two limits.

    So each result says that lower ≤ f ≤ upper. Users declare what they know of this, and
    `core.gp.recognition` finds the rest. Pass or fail is one step from the floor to the ceiling.
    """

    floor: float = -np.inf
    ceiling: float = np.inf
    step: float = 0.0
    origin: float = 0.0
    least: float = -np.inf  # f itself is never below this, unlike a floor
    scale: Scale = LINEAR
    finds_scale: bool = True  # false once it has been declared or found
    finds_placeholders: bool = True  # false if every result is real, however far out
    known: KnownOutput | None = None  # f itself, if it is a formula of the inputs

    @classmethod
    def two_valued(cls, low: float, high: float) -> Self:
        return cls(low, high, high - low, low, finds_scale=False)

    @property
    def is_two_valued(self) -> bool:
        return self.step == self.ceiling - self.floor

    @property
    def is_limited(self) -> bool:
        return max(self.floor, self.least) > -np.inf or self.ceiling < np.inf

    def bounds(self, results: Array) -> Array:
        """On f, (n, 2). They are equal for an exact result."""
        held = results.clip(self.floor, self.ceiling)
        lower = np.where(results <= self.floor, -np.inf, held - self.step / 2)
        upper = np.where(results >= self.ceiling, np.inf, held + self.step / 2)
        return np.column_stack([lower, upper])

    def levels(self, thresholds: Array) -> Array:
        """The values of f up to which a result is at most each threshold."""
        if not self.step:
            return thresholds
        steps = np.floor((thresholds - self.origin) / self.step + 1e-6)
        return np.asarray(self.origin + (steps + 0.5) * self.step)

    def can_tell(self, thresholds: ArrayLike) -> bool:
        """Whether results can show on which side of each threshold f is."""
        levels = self.levels(np.asarray(thresholds, dtype=float))
        return bool((self.limited(levels) == levels).all())

    def limited(self, values: Array) -> Array:
        """Within the range that a result can have."""
        if not self.is_limited:
            return values
        return values.clip(max(self.floor, self.least), self.ceiling)

    def from_scale(self, scaled: Array) -> Array:
        """The result that a value on the output's scale stands for."""
        return self.limited(self.scale.inverse(scaled))

    def on_its_scale(self) -> Self:
        """The same limits, for results that have been put on the scale."""
        if self.scale == LINEAR:
            return self
        limits = np.array([self.floor, self.ceiling])
        floor, ceiling = np.where(np.isinf(limits), limits, self.scale.forward(limits)).tolist()
        return replace(self, floor=floor, ceiling=ceiling, step=0.0, least=-np.inf, scale=LINEAR)


UNDECLARED = Output()
