"""Named inputs, and their maps to and from unit cubes.

x         one column for each input, in the user's units; a category is its index
box       one column for each input, uniform between its bounds on its own scale
points    what models see: like the box, but with a 0/1 column for each category
"""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import TINY, Array, Mask
from core.fast import cached_property
from core.problem.distributions import Distribution

# A bound that went through a file or a unit conversion may be off in its last digits.
_ROUNDING = 1e-9
# An input with a distribution and no bounds reaches this many standard normal units each way.
REACH = 6.5


@dataclass(frozen=True)
class Input:
    """One named input, with its bounds in the user's units. A category's value is its index."""

    name: str
    lower: float
    upper: float
    logarithmic: bool = False
    whole: bool = False
    categories: tuple[str, ...] = ()
    distribution: Distribution | None = None

    @classmethod
    def categorical(cls, name: str, categories: tuple[str, ...]) -> "Input":
        return cls(name, 0, len(categories) - 1, whole=True, categories=categories)

    @property
    def feature_names(self) -> list[str]:
        if len(self.categories) > 2:
            return [f"{self.name}={category}" for category in self.categories]
        return [self.name]

    def to_box(self, x: Array) -> Array:
        return Space((self,)).to_box(x[:, None])[:, 0]

    def from_box(self, box: Array) -> Array:
        return Space((self,)).from_box(box[:, None])[:, 0]


@dataclass(frozen=True)
class Space:
    """The inputs in their declared order. Every array has a row for each point."""

    inputs: tuple[Input, ...]

    @cached_property
    def names(self) -> list[str]:
        return [item.name for item in self.inputs]

    @cached_property
    def feature_names(self) -> list[str]:
        return [name for item in self.inputs for name in item.feature_names]

    @property
    def size(self) -> float:
        """How many different points there are."""
        return math.prod(i.upper - i.lower + 1 if i.whole else math.inf for i in self.inputs)

    def to_points(self, x: Array) -> Array:
        """x as the points that models see."""
        box = self.to_box(x)
        if len(self.feature_names) == len(self.inputs):
            return box
        return np.hstack(
            [
                np.equal.outer(x[:, j], range(len(item.categories)))
                if len(item.categories) > 2
                else box[:, j : j + 1]
                for j, item in enumerate(self.inputs)
            ],
            dtype=float,
        )

    def to_box(self, x: Array) -> Array:
        lower, width = self._ranges
        return np.asarray((self._on_scale(x) - lower) / width)

    def from_box(self, box: Array) -> Array:
        lower, width = self._owned_ranges
        x = lower + box * width
        if self._logarithmic:
            x[:, self._logarithmic] = np.exp(x[:, self._logarithmic])
        return self.clip(x)

    def shifted(self, x: Array, shifts: Array) -> Array:
        """By `shifts` in the box."""
        lower, width = self._owned_ranges
        return self.from_box(((self._on_scale(x) - lower) / width + shifts).clip(0, 1))

    def clip(self, x: Array) -> Array:
        """Within the bounds, and whole where that is declared."""
        x = np.minimum(np.maximum(x, self._bounds[0]), self._bounds[1])
        if whole := [j for j, item in enumerate(self.inputs) if item.whole]:
            x[:, whole] = np.round(x[:, whole]) + 0.0  # and no −0
        return np.asarray(x)

    def outside(self, x: Array, margin: float = _ROUNDING) -> Mask:
        """Which values are NaN, or lie past their bounds by more than `margin` times the range."""
        return np.asarray(~(np.abs(self.to_box(x) - 0.5) <= 0.5 + margin))

    @cached_property
    def _logarithmic(self) -> list[int]:
        return [j for j, item in enumerate(self.inputs) if item.logarithmic]

    @cached_property
    def _bounds(self) -> Array:
        return np.array([(item.lower, item.upper) for item in self.inputs], dtype=float).T

    @cached_property
    def _ranges(self) -> tuple[Array, Array]:
        """Each input's lower bound and width, on its own scale."""
        lower, upper = self._on_scale(self._bounds)
        return lower, upper - lower

    @cached_property
    def _owned_ranges(self) -> tuple[Array, Array]:
        """Each whole number owns the half unit on either side, the end ones too."""
        margins = np.outer([-0.5, 0.5], [item.whole for item in self.inputs])
        lower, upper = self._on_scale(self._bounds + margins)
        return lower, upper - lower

    def _on_scale(self, x: Array) -> Array:
        if self._logarithmic:
            x = x.astype(float)
            x[:, self._logarithmic] = np.log(np.maximum(x[:, self._logarithmic], TINY**2))
        return x
