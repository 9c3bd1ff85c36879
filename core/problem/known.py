"""An output that is a formula of the inputs, as a function of the points that models see."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from limen_core.arrays import TINY, Array
from limen_core.fast import cached_property
from limen_core.problem.formula import Formula, FormulaError
from limen_core.problem.space import Space

_HUGE = TINY**-0.5  # stands for an undefined value, and can still be squared
_DIGITS = 14  # that survive the way to the unit cube and back


@dataclass(frozen=True)
class KnownOutput:
    """The formula, and what it takes to get each of its k inputs back from points (m, d)."""

    text: str
    categories: dict[str, list[str]]  # by name, and empty for a number
    columns: list[int]  # of the points: each input's first
    bounds: list[list[float]]  # (k, 2)
    logarithmic: list[bool]

    @classmethod
    def of(cls, space: Space, text: str) -> Self:
        used = [item for item in space.inputs if item.name in space.formula(text).names]
        if scenarios := [item.name for item in used if item.coordinates]:
            raise FormulaError(f"it cannot use {scenarios[0]!r}, which has scenarios")
        if levels := [item.name for item in used if item.costs]:
            raise FormulaError(f"it cannot depend on the fidelity {levels[0]!r}")
        return cls(
            text,
            {item.name: list(item.categories) for item in used},
            [space.feature_names.index(item.feature_names[0]) for item in used],
            [[item.lower, item.upper] for item in used],
            [item.logarithmic for item in used],
        )

    def __call__(self, points: Array) -> Array:
        x = np.empty((len(points), len(self.columns)))
        for j, (first, names) in enumerate(
            zip(self.columns, self.categories.values(), strict=True)
        ):
            if len(names) > 2:
                x[:, j] = points[:, first : first + len(names)].argmax(axis=1)
            else:
                x[:, j] = _from_box(points[:, first], self.bounds[j], self.logarithmic[j])
        values = self._formula(list(self.categories), x)
        return np.nan_to_num(values, nan=_HUGE).clip(-_HUGE, _HUGE)

    @cached_property
    def _formula(self) -> Formula:
        return Formula.parse(self.text, self.categories, condition=False)


def _from_box(box: Array, bounds: list[float], logarithmic: bool) -> Array:
    """Rounded, so that a whole number or a stock size comes back exactly."""
    lower, upper = np.log(bounds) if logarithmic else bounds
    x = lower + box * (upper - lower)
    x, size = (np.exp(x),) * 2 if logarithmic else (x, np.abs(bounds).max())
    scale = 10.0 ** (_DIGITS - np.ceil(np.log10(size + TINY)))
    return np.asarray(np.round(x * scale) / scale)
