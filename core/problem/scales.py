"""The scale on which an output is modelled."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from limen_core.arrays import TINY, Array

ScaleForm = Literal["linear", "log", "asinh"]

_LARGEST = 230.0  # exponent: its e-fold is finite, even times the largest width


@dataclass(frozen=True)
class Scale:
    """An increasing map of an output y: itself, or a function of u = (y − centre) / width.

    `log` is for results of one sign, which is the sign of `width`, and it keeps predictions to that
    sign. `asinh` is logarithmic far from its centre, and linear through it.
    """

    form: ScaleForm = "linear"
    centre: float = 0.0
    width: float = 1.0

    def forward(self, values: Array) -> Array:
        if self.form == "linear":
            return values
        u = (values - self.centre) / self.width
        if self.form == "log":
            return np.asarray(np.sign(self.width) * np.log(np.maximum(u, TINY)))
        return np.arcsinh(u)

    def inverse(self, scaled: Array) -> Array:
        if self.form == "linear":
            return scaled
        held = np.clip(scaled, -_LARGEST, _LARGEST)
        u = np.exp(np.sign(self.width) * held) if self.form == "log" else np.sinh(held)
        return np.asarray(self.centre + self.width * u)

    def slope(self, values: Array) -> Array | float:
        if self.form == "linear":
            return 1.0
        u = (values - self.centre) / self.width
        size = np.maximum(u, TINY) if self.form == "log" else np.hypot(1, u)
        return np.asarray(1 / size / abs(self.width))


LINEAR = Scale()
