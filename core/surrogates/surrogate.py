"""What an ensemble needs from a member."""

from typing import Protocol

from core.arrays import Array


class Surrogate(Protocol):
    def mean(self, points: Array) -> Array:
        """The prediction at each point, in bounded memory."""

    def leave_one_out_errors(self) -> Array:
        """y_k − ŷ⁽⁻ᵏ⁾(x_k) at each sample, with the settings held fixed."""
