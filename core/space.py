"""Named inputs, and their maps to and from unit cubes.

x         one column for each input, in the user's units; a category is its index
box       one column for each input, uniform between its bounds on its own scale
features  what models see: like the box, but with a 0/1 column for each category
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from core.arrays import Array, Mask
from core.distributions import Distribution

# A bound that went through a file or a unit conversion may be off in its last digits.
_ROUNDING = 1e-9
# An input with a distribution and no bounds reaches this many standard normal units each way.
REACH = 6.5


@dataclass(frozen=True)
class Input:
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
        lower, upper = self._on_scale(np.array([self.lower, self.upper], dtype=float))
        return np.asarray((self._on_scale(x) - lower) / (upper - lower))

    def from_box(self, box: Array) -> Array:
        # Each whole number owns the half unit on either side, the end ones too.
        margin = 0.5 if self.whole else 0.0
        lower, upper = self._on_scale(np.array([self.lower - margin, self.upper + margin]))
        x = lower + box * (upper - lower)
        x = np.exp(x) if self.logarithmic else x
        return np.asarray(np.clip(np.round(x) if self.whole else x, self.lower, self.upper))

    def features(self, x: Array) -> Array:
        if len(self.categories) > 2:
            return np.equal.outer(x, np.arange(len(self.categories))).astype(float)
        return self.to_box(x)[:, None]

    def _on_scale(self, x: Array) -> Array:
        return np.log(np.maximum(x, 1e-300)) if self.logarithmic else x


@dataclass(frozen=True)
class Space:
    inputs: tuple[Input, ...]

    @cached_property
    def names(self) -> list[str]:
        return [item.name for item in self.inputs]

    @cached_property
    def feature_names(self) -> list[str]:
        return [name for item in self.inputs for name in item.feature_names]

    def to_unit(self, x: Array) -> Array:
        """The features of each point."""
        return np.hstack([item.features(x[:, j]) for j, item in enumerate(self.inputs)])

    def to_box(self, x: Array) -> Array:
        return np.column_stack([item.to_box(x[:, j]) for j, item in enumerate(self.inputs)])

    def from_box(self, box: Array) -> Array:
        return np.column_stack([item.from_box(box[:, j]) for j, item in enumerate(self.inputs)])

    def from_design(self, uniform: Array) -> Array:
        """Turns uniform points into draws of x, which follow any distributions."""
        x = self.from_box(uniform)
        for j, item in enumerate(self.inputs):
            if item.distribution:
                x[:, j] = item.distribution.from_normal(ndtri(uniform[:, j]))
        return x

    def outside(self, x: Array, margin: float = _ROUNDING) -> Mask:
        """Which values lie past their bounds by more than `margin` times the range."""
        return np.asarray(np.abs(self.to_box(x) - 0.5) > 0.5 + margin)
