"""Monotone maps of inputs and outputs, under which a function may be easier to model.

The bend of strength c is a shifted logarithm that keeps 0 and 1 in place:

    b(u) = log(1 + g u) / c,   g = eᶜ − 1

It is the identity at c = 0, and stretches the low end for c > 0 and the high end for c < 0. Some
way outside [0, 1] it goes on as a straight line, so that it has no pole and its inverse no blow-up.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from core.arrays import Array
from core.compiled import compiled
from core.samples import Samples

# How far log(1 + g u) runs past its values on [0, 1] before the straight line takes over.
_MARGIN_BELOW, _MARGIN_ABOVE = 3.0, 1.5
_WEAKEST = 1e-6  # stands in for c = 0, where the formulas are 0/0
_FORWARD, _INVERSE, _SLOPE, _SHIFT, _STRETCH = range(5)


class Bend:
    """One strength, or one for each column."""

    def __init__(self, strength: Array | list[float] | float) -> None:
        self._strengths = np.array(strength, dtype=float, ndmin=1)

    def forward(self, u: Array) -> Array:
        return self._map(_FORWARD, u)

    def inverse(self, bent: Array) -> Array:
        return self._map(_INVERSE, bent)

    def slope(self, u: Array) -> Array:
        return self._map(_SLOPE, u)

    def shift(self, u: Array) -> Array:
        """∂b/∂c, for u in [0, 1]."""
        return self._map(_SHIFT, u)

    def stretch(self, u: Array) -> Array:
        """∂log b′/∂c, for u in [0, 1]."""
        return self._map(_STRETCH, u)

    def _map(self, quantity: int, values: Array) -> Array:
        table = np.array(values, dtype=float, order="C")
        _bend_in_place(quantity, self._strengths, table.reshape(-1, len(self._strengths)))
        return table


@compiled
def _bend_in_place(quantity: int, strengths: Array, table: Array) -> None:
    for j, strength in enumerate(strengths):
        c = _WEAKEST if abs(strength) < _WEAKEST else strength
        first, last = min(c, 0) - _MARGIN_BELOW, max(c, 0) + _MARGIN_ABOVE
        g, lowest, highest = np.expm1(c), np.expm1(first), np.expm1(last)
        for i, u in enumerate(table[:, j]):
            curved = min(max(g * u, lowest), highest)
            if quantity == _FORWARD:
                table[i, j] = (np.log1p(curved) + (g * u - curved) / (1 + curved)) / c
            elif quantity == _INVERSE:
                logarithm = min(max(c * u, first), last)
                grown = np.expm1(logarithm)
                table[i, j] = (grown + (1 + grown) * (c * u - logarithm)) / g
            elif quantity == _SLOPE:
                table[i, j] = g / c / (1 + curved)
            elif quantity == _SHIFT:
                table[i, j] = (u * (1 + g) / (1 + curved) - np.log1p(curved) / c) / c
            else:
                table[i, j] = 1 + 1 / g - 1 / c - u * (1 + g) / (1 + curved)


@dataclass(frozen=True)
class Warp:
    """An increasing map of one output, as a function of u = (y − centre) / scale."""

    form: Literal["identity", "log", "asinh"] = "identity"
    centre: float = 0.0
    scale: float = 1.0
    strength: float = 0.0  # c, for the log form

    @classmethod
    def log(cls, samples: Samples, strength: float) -> Self:
        """The bend of the samples' range. For positive values, c = log(max / min) gives log y."""
        return cls("log", float(samples.values.min()), samples.span, strength)

    @classmethod
    def tunable(cls, samples: Samples) -> Self:
        """None on a plateau: stretching tied values would raise the likelihood without end."""
        return cls() if samples.has_plateau else cls.log(samples, 0.0)

    @classmethod
    def asinh(cls, samples: Samples, width: float, centre: float | None = None) -> Self:
        """Linear within `width` times the samples' range of `centre`, and logarithmic beyond."""
        middle = float(np.median(samples.values)) if centre is None else centre
        return cls("asinh", middle, width * samples.span)

    def forward(self, values: Array) -> Array:
        u = (values - self.centre) / self.scale
        if self.form == "log":
            return Bend(self.strength).forward(u)
        return np.arcsinh(u) if self.form == "asinh" else u

    def inverse(self, warped: Array) -> Array:
        if self.form == "log":
            warped = Bend(self.strength).inverse(warped)
        elif self.form == "asinh":
            warped = np.sinh(np.clip(warped, -200, 200))  # finite, even times the largest scale
        return self.centre + self.scale * warped

    def slope(self, values: Array) -> Array:
        u = (values - self.centre) / self.scale
        if self.form == "log":
            return Bend(self.strength).slope(u) / self.scale
        return (1 / np.hypot(1, u) if self.form == "asinh" else np.ones_like(u)) / self.scale

    def apply(self, samples: Samples) -> Samples:
        return samples.mapped(self.forward(samples.values), self.slope(samples.values))

    def log_jacobian(self, samples: Samples) -> float:
        """Subtract it from the cost of tuning on `apply(samples)`, to compare warps."""
        return float(jacobian_weights(samples) @ np.log(self.slope(samples.values)))


def jacobian_weights(samples: Samples) -> Array:
    """The results behind each value, less its share of the one that the unknown level uses up."""
    results = np.where(samples.declared, 1.0, samples.counts)
    return np.asarray(results * (1 - 1 / results.sum()))
