"""Increasing maps of inputs and outputs, under which a function may be easier to model."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from limen_core.arrays import Array
from limen_core.fast import cached_property
from limen_core.fast.jit import compiled
from limen_core.problem.samples import Samples
from limen_core.problem.scales import LINEAR, Scale

WarpForm = Literal["identity", "log", "asinh"]

# How far log(1 + g u) runs above its values on [0, 1] before a straight line takes over. It runs
# twice as far below them, where the inverse is tame. Stored models depend on this.
_MARGIN = 1.5
_LINEAR_WIDTH = 0.05  # of the asinh form, as a share of the values' range


class Warped(NamedTuple):
    """A `ShiftedLog` at some u."""

    value: Array  # w
    slope: Array  # w′
    shift: Array  # ∂w/∂c, for u in [0, 1]
    stretch: Array  # ∂log w′/∂c, likewise


class ShiftedLog:
    """The logarithm that keeps 0 and 1 in place: w(u) = log(1 + g u) / c, with g = eᶜ − 1.

    It is the identity at strength c = 0, and stretches the low end for c > 0 and the high end for
    c < 0. Some way outside [0, 1] it goes on as a straight line, so that it has no pole. c is a
    number, or has one for each row of u.
    """

    def __init__(self, strength: Array | float) -> None:
        self._strengths = np.array(strength, float, ndmin=1)

    def forward(self, u: Array) -> Array:
        return np.asarray(self._parts(u, 1)[0])

    def at(self, u: Array) -> Warped:
        return Warped(*self._parts(u, len(Warped._fields)))

    def inverse(self, warped: Array) -> Array:
        """For one strength."""
        c, first, last = _curve(self._strengths.item())
        logarithm = np.clip(c * warped, first, last)
        grown = np.expm1(logarithm)
        return np.asarray((grown + (1 + grown) * (c * warped - logarithm)) / math.expm1(c))

    def _parts(self, u: Array, count: int) -> Array:
        rows = np.array(u, float, order="C").reshape(len(self._strengths), -1)
        return _shifted_log(rows, self._strengths, count).reshape(count, *np.shape(u))


@compiled
def _curve(strength: float) -> tuple[float, float, float]:
    """c, and the ends of log(1 + g u) between which w is curved."""
    c = strength or 1e-100  # at 0, w is 0/0
    return c, min(c, 0) - 2 * _MARGIN, max(c, 0) + _MARGIN


@compiled
def _shifted_log(rows: Array, strengths: Array, count: int) -> Array:
    """The first of the fields of `Warped`, or all of them. Tuning needs these at each step."""
    parts = np.empty((count, len(rows), rows.shape[1]))
    for j in range(len(rows)):
        c, first, last = _curve(strengths[j])
        g, least, most = math.expm1(c), math.expm1(first), math.expm1(last)
        for i in range(rows.shape[1]):
            u = rows[j, i]
            curved = min(max(g * u, least), most)
            logarithm, slope = math.log1p(curved), 1 / (1 + curved)
            parts[0, j, i] = (logarithm + (g * u - curved) * slope) / c
            if count > 1:
                by_logarithm = u * (1 + g) * slope  # ∂log(1 + g u)/∂c
                weak = abs(c) < 1e-8  # where the terms below cancel, and their limits hold
                parts[1, j, i] = g / c * slope
                parts[2, j, i] = u * (1 - u) / 2 if weak else (by_logarithm - logarithm / c) / c
                parts[3, j, i] = 0.5 - u if weak else 1 + 1 / g - 1 / c - by_logarithm
    return parts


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
            return self._log.at(u).slope * inner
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
