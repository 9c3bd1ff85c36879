"""An input's probability distribution."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from limen_core.arrays import Array
from limen_core.fast import cached_property
from limen_core.problem.families import FAMILIES

# Where quantiles are tabled. Φ rounds to 1 just past the end.
_SCORES = np.linspace(-8, 8, 4097)


@dataclass(frozen=True)
class Distribution:
    """One input's law F, as an elementwise map to and from its normal score Φ⁻¹(F(x))."""

    kind: str
    parameters: Mapping[str, Any]

    @cached_property
    def support(self) -> tuple[float, float]:
        lower, upper = FAMILIES[self.kind](**self.parameters).support()
        return float(lower), float(upper)

    @property
    def finite(self) -> bool:
        """Whether every quantile could be computed."""
        with np.errstate(all="ignore"):
            return bool(np.isfinite(self._quantiles).all())

    @cached_property
    def _quantiles(self) -> Array:
        # Each half from its own tail, where the probabilities keep their digits.
        law, tails = FAMILIES[self.kind](**self.parameters), ndtr(-np.abs(_SCORES))
        return np.asarray(np.where(_SCORES < 0, law.ppf(tails), law.isf(tails)))

    def from_normal(self, scores: Array) -> Array:
        """F⁻¹(Φ(z)), from a table: some families take microseconds for each exact quantile."""
        first, last = _SCORES[0], _SCORES[-1]
        position = (scores.clip(first, last) - first) / (_SCORES[1] - first)
        cell = np.minimum(position.astype(np.intp), len(_SCORES) - 2)
        left, right = self._quantiles[cell], self._quantiles[cell + 1]
        return np.asarray(left + (position - cell) * (right - left))

    def to_normal(self, x: Array) -> Array:
        """Φ⁻¹(F(x)), held within the table's range."""
        return np.interp(x, self._quantiles, _SCORES)
