"""Named inputs, and their maps to and from unit cubes.

x         one column for each input, in the user's units; a category is its index
box       one column for each input, uniform between its bounds on its own scale
points    what models see: like the box, but with a 0/1 column for each category
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from limen_core.arrays import TINY, Array, Indices, Mask
from limen_core.fast import cached_property
from limen_core.problem.distributions import Distribution
from limen_core.problem.formula import Formula

# A bound that went through a file or a unit conversion may be off in its last digits.
_ROUNDING = 1e-9
# Parts that are rounded for a table miss their sum by up to this share of their ranges.
_OFF_SURFACE = 0.01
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
    values: tuple[float, ...] = ()  # rising, if it takes only these
    fixed: float | None = None  # the one value that it is held at, with no distribution
    # If the categories are scenarios, which are equally likely: what models see of each.
    coordinates: tuple[tuple[float, ...], ...] = field(default=(), repr=False)
    costs: tuple[float, ...] = ()  # of a run at each category, if those are levels of fidelity

    @classmethod
    def categorical(cls, name: str, categories: tuple[str, ...]) -> "Input":
        return cls(name, 0, len(categories) - 1, whole=True, categories=categories)

    @classmethod
    def fidelity(cls, name: str, levels: tuple[str, ...], costs: tuple[float, ...]) -> "Input":
        """Answers are about its last level, so it is held there, and models never see it."""
        return replace(cls.categorical(name, levels), fixed=len(levels) - 1, costs=costs)

    @property
    def discrete(self) -> bool:
        return self.whole or bool(self.values)

    @property
    def size(self) -> float:
        """How many different values it takes."""
        if self.fixed is not None:
            return 1
        return len(self.values) or (self.upper - self.lower + 1 if self.whole else math.inf)

    @property
    def feature_names(self) -> list[str]:
        if self.coordinates:
            return [f"{self.name}[{k}]" for k, _ in enumerate(self.coordinates[0], 1)]
        if self.costs:
            return []
        if len(self.categories) > 2:
            return [f"{self.name}={category}" for category in self.categories]
        return [self.name]

    @property
    def uncertain(self) -> bool:
        return self.fixed is None and bool(self.distribution or self.coordinates)

    def to_features(self, x: Array, box: Array) -> Array:
        """Its columns of the points that models see, from its own of x and of the box."""
        if self.coordinates:
            return np.asarray(self._coordinates[x.astype(np.intp)])
        if len(self.categories) > 2:
            return np.asarray(np.equal.outer(x, range(len(self.categories))), dtype=float)
        return box[:, None]

    @cached_property
    def _coordinates(self) -> Array:
        return np.array(self.coordinates)

    def to_box(self, x: Array) -> Array:
        return Space((self,)).to_box(x[:, None])[:, 0]

    def from_box(self, box: Array) -> Array:
        return Space((self,)).from_box(box[:, None])[:, 0]


@dataclass(frozen=True)
class Space:
    """The inputs in their declared order. Every array has a row for each point."""

    inputs: tuple[Input, ...]
    allowed: tuple[Formula, ...] = ()  # conditions that must all hold, each a `Formula.parts`

    @cached_property
    def names(self) -> list[str]:
        return [item.name for item in self.inputs]

    @cached_property
    def feature_names(self) -> list[str]:
        return [name for item in self.inputs for name in item.feature_names]

    @property
    def size(self) -> float:
        """How many different points there are, if nothing is forbidden."""
        return math.prod(item.size for item in self.inputs)

    @property
    def free(self) -> list[int]:
        """The inputs that are not held at one value, as a fidelity is at its last level."""
        return [j for j, item in enumerate(self.inputs) if item.fixed is None]

    @cached_property
    def fidelity(self) -> int | None:
        """The column of the input that chooses the simulator's level, if there is one."""
        return next((j for j, item in enumerate(self.inputs) if item.costs), None)

    @cached_property
    def costs(self) -> Array:
        """Of a run at each level of fidelity. With no such input there is one level, at 1 a run."""
        return np.array(next((item.costs for item in self.inputs if item.costs), [1.0]))

    def levels(self, x: Array) -> Indices:
        """Each run's level of fidelity."""
        if self.fidelity is None:
            return np.zeros(len(x), dtype=np.intp)
        return x[:, self.fidelity].astype(np.intp)

    def at_last_level(self, x: Array) -> Mask:
        return np.asarray(self.levels(x) == len(self.costs) - 1)

    def cost(self, x: Array) -> float:
        return float(self.costs[self.levels(x)].sum())

    @cached_property
    def tied(self) -> set[str]:
        """The names of the inputs that constraints mention."""
        return {name for part in self.allowed for name in part.names}

    @cached_property
    def bounds(self) -> Array:
        """(2, inputs). An input that is held fixed has that value for both."""
        fixed = np.array([item.fixed for item in self.inputs], dtype=float)
        return np.where(np.isnan(fixed), self._bounds, fixed)

    @cached_property
    def widths(self) -> Array:
        return np.asarray(self._bounds[1] - self._bounds[0])

    def formula(self, text: str, *, condition: bool = False) -> Formula:
        return _parsed(text, tuple((item.name, item.categories) for item in self.inputs), condition)

    def allowing(self, conditions: Sequence[str]) -> "Space":
        """With these further constraints."""
        parts = (part for text in conditions for part in self.formula(text, condition=True).parts)
        return Space(self.inputs, (*self.allowed, *parts))

    def subspace(self, columns: Sequence[int]) -> "Space":
        """Of some inputs, with the constraints that mention no other."""
        inputs = tuple(self.inputs[j] for j in columns)
        names = {item.name for item in inputs}
        return Space(inputs, tuple(part for part in self.allowed if part.names <= names))

    def to_points(self, x: Array) -> Array:
        """x as the points that models see."""
        box = self.to_box(x)
        if self.feature_names == self.names:
            return box
        each = zip(self.inputs, x.T, box.T, strict=True)
        return np.hstack([item.to_features(*columns) for item, *columns in each if not item.costs])

    def to_box(self, x: Array) -> Array:
        lower, width = self._ranges
        return np.asarray((self._on_scale(x) - lower) / width)

    def from_box(self, box: Array) -> Array:
        lower, width = self._owned_ranges
        x = lower + box * width
        if self._logarithmic:
            x[:, self._logarithmic] = np.exp(x[:, self._logarithmic])
        for j, values in self._levels.items():
            x[:, j] = values[(box[:, j] * len(values)).astype(int).clip(0, len(values) - 1)]
        return self.clip(x)

    def to_uniform(self, x: Array) -> Array:
        """The inverse of `from_box`, which gives each discrete value a share of the range."""
        lower, width = self._owned_ranges
        box = np.asarray((self._on_scale(x) - lower) / width)
        for j, values in self._levels.items():
            box[:, j] = np.interp(x[:, j], values, np.arange(0.5, len(values)) / len(values))
        return box

    def shifted(self, x: Array, shifts: Array) -> Array:
        """By `shifts` in the box."""
        return self.from_box((self.to_uniform(x) + shifts).clip(0, 1))

    def clip(self, x: Array) -> Array:
        """The nearest values that each input can take."""
        x = np.minimum(np.maximum(x, self.bounds[0]), self.bounds[1])
        if whole := [j for j, item in enumerate(self.inputs) if item.whole]:
            x[:, whole] = np.round(x[:, whole]) + 0.0  # and no −0
        for j, values in self._levels.items():
            x[:, j] = values[np.searchsorted((values[1:] + values[:-1]) / 2, x[:, j])]
        return np.asarray(x)

    def excludes(self, x: Array) -> Mask:
        """Which points are past a bound, off a fixed value, or forbidden."""
        excluded = np.logical_or.reduce(self.outside(x), axis=1)
        for j, item in enumerate(self.inputs):
            if item.fixed is not None and not item.costs:
                excluded |= np.abs(x[:, j] - item.fixed) > 1e-6 * self.widths[j]
        return np.asarray(excluded | self.forbids(x) if self.allowed else excluded)

    def forbids(self, x: Array) -> Mask:
        """Which points break a constraint. An equality may be off by a table's rounding."""
        broken = np.zeros(len(x), dtype=bool)
        for part in self.allowed:
            if part.is_equality and part.linear:
                row = np.array([part.linear.coefficients.get(name, 0) for name in self.names])
                rounded = row * self.widths * [not item.discrete for item in self.inputs]
                slack = _OFF_SURFACE * np.linalg.norm(rounded) + _ROUNDING * np.abs(x) @ np.abs(row)
                broken |= np.abs(x @ row + part.linear.constant) > slack
            else:
                broken |= part(self.names, x) == 0
        return broken

    def outside(self, x: Array, margin: float = _ROUNDING) -> Mask:
        """Which values are NaN, or lie past their bounds by more than `margin` times the range."""
        return np.asarray(~(np.abs(self.to_box(x) - 0.5) <= 0.5 + margin))

    @cached_property
    def _levels(self) -> dict[int, Array]:
        return {j: np.array(item.values) for j, item in enumerate(self.inputs) if item.values}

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


@lru_cache(maxsize=1024)
def _parsed(text: str, inputs: tuple[tuple[str, tuple[str, ...]], ...], condition: bool) -> Formula:
    return Formula.parse(text, dict(inputs), condition=condition)
