"""Increasing maps of inputs and outputs, under which a function may be easier to model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from limen_core.arrays import Array
from limen_core.fast import cached_property
from limen_core.problem.samples import Samples
from limen_core.problem.scales import LINEAR, Scale

WarpForm = Literal["identity", "log", "asinh"]

# How far log(1 + g u) runs above its values on [0, 1] before a straight line takes over. It runs
# twice as far below them, where the inverse is tame. Stored models depend on this.
_MARGIN = 1.5
_LINEAR_WIDTH = 0.05  # of the asinh form, as a share of the values' range


class ShiftedLog:
    """The logarithm that keeps 0 and 1 in place: w(u) = log(1 + g u) / c, with g = eᶜ − 1.

    It is the identity at strength c = 0, and stretches the low end for c > 0 and the high end for
    c < 0. Some way outside [0, 1] it goes on as a straight line, so that it has no pole. c is a
    number, or an array that broadcasts against u.
    """

    def __init__(self, strength: Any) -> None:
        self._c = c = strength + 1e-100 * (strength == 0)  # at 0, w is 0/0
        self._first, self._last = c * (c < 0) - 2 * _MARGIN, c * (c > 0) + _MARGIN
        self._g, self._least, self._most = np.expm1([c, self._first, self._last])

    def forward(self, u: Array) -> Array:
        curved = self._curved(gu := self._g * u)
        return np.asarray((np.log1p(curved) + (gu - curved) / (1 + curved)) / self._c)

    def inverse(self, warped: Array) -> Array:
        logarithm = np.clip(self._c * warped, self._first, self._last)
        grown = np.expm1(logarithm)
        return np.asarray((grown + (1 + grown) * (self._c * warped - logarithm)) / self._g)

    def slope(self, u: Array) -> Array:
        return np.asarray(self._g / self._c / (1 + self._curved(self._g * u)))

    def by_strength(self, u: Array) -> tuple[Array, Array]:
        """∂w/∂c and ∂log w′/∂c, for u in [0, 1]."""
        c, g, curved = self._c, self._g, self._curved(self._g * u)
        by_logarithm = u * (1 + g) / (1 + curved)  # ∂log(1 + g u)/∂c
        shift, stretch = (by_logarithm - np.log1p(curved) / c) / c, 1 + 1 / g - 1 / c - by_logarithm
        weak = abs(c) < 1e-8  # where those cancel, and their limits hold
        return np.where(weak, u * (1 - u) / 2, shift), np.where(weak, 0.5 - u, stretch)

    def _curved(self, gu: Array) -> Array:
        return np.asarray(np.minimum(np.maximum(gu, self._least), self._most))


@dataclass(frozen=True)
class OutputWarp:
    """An increasing map of one output y, as a function of u = (base(y) − centre) / scale.

    The base is the output's scale, which all of its models share. The rest is defined from the
    data's own range, so that no result depends on the output's unit or zero.
    Source: Snelson, Rasmussen and Ghahramani (2004).
    """

    form: WarpForm = "identity"
    centre: float = 0.0
    scale: float = 1.0
    strength: float = 0.0  # c, for the log form. For positive y, c = log(max / min) gives log y.
    base: Scale = LINEAR

    def over(self, samples: Samples, threshold: float | None = None) -> Self:
        """The same form, laid over these samples. asinh is centred on any `threshold`."""
        base, scaled = samples.output.scale, samples.on_its_scale
        values, span = scaled.values, scaled.span
        # Stretching tied values would raise the likelihood without end.
        if self.form == "identity" or len(samples.plateaus) or not np.ptp(values):
            return type(self)(base=base)
        if self.form == "log":
            return type(self)("log", float(values.min()), span, self.strength, base)
        centre = np.median(values) if threshold is None else base.forward(np.array(threshold))
        return type(self)("asinh", float(centre), _LINEAR_WIDTH * span, base=base)

    def forward(self, values: Array) -> Array:
        u = self._unit(values)
        if self.form == "log":
            return self._log.forward(u)
        return np.arcsinh(u) if self.form == "asinh" else u

    def inverse(self, warped: Array) -> Array:
        if self.form == "log":
            warped = self._log.inverse(warped)
        elif self.form == "asinh":
            warped = np.sinh(np.clip(warped, -200, 200))  # finite, even times the largest scale
        return self.base.inverse(self.centre + self.scale * warped)

    def slope(self, values: Array) -> Array:
        u, inner = self._unit(values), self.base.slope(values) / self.scale
        if self.form == "log":
            return self._log.slope(u) * inner
        return (1 / np.hypot(1, u) if self.form == "asinh" else np.ones_like(u)) * inner

    def apply(self, samples: Samples) -> Samples:
        return samples.through(self.forward, self.slope)

    def _unit(self, values: Array) -> Array:
        return (self.base.forward(values) - self.centre) / self.scale

    @cached_property
    def _log(self) -> ShiftedLog:
        return ShiftedLog(self.strength)


def cautious_inverse(
    inverse: Callable[[Array], Array], warped: Array, ends: Array, overshoot: Array | float
) -> Array:
    """Past `ends`, the warped samples' range, an inverse magnifies an error exponentially.

    So it acts only on what exceeds `overshoot`. Until that gives more, the values go on as they
    would with no warp.
    """
    values = inverse(warped)
    if not (beyond := ((warped < ends[0]) | (warped > ends[1])) & (overshoot > 0)).any():
        return values
    edge, overshoot = warped[beyond].clip(*ends), np.broadcast_to(overshoot, warped.shape)[beyond]
    excess, at_edge = warped[beyond] - edge, inverse(edge)
    trusted = excess - excess.clip(-overshoot, overshoot)
    linear = np.abs(excess) * np.ptp(inverse(ends)) / np.ptp(ends)
    reach = np.maximum(np.abs(inverse(edge + trusted) - at_edge), linear)
    values[beyond] = values[beyond].clip(at_edge - reach, at_edge + reach)
    return values
