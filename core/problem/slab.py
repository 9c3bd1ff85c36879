"""The uniform law on the part of a cube that lies between two parallel planes.

A mixture of ten parts fills 1/9! of the cube of nine, so drawing and rejecting will not do. With
y_j = |a_j| u_j and the partial sums t_j = y_1 + … + y_j, the volume that is left after t is

    V_n(t) = 1 if lower ≤ t ≤ upper,    V_{j−1}(t) = ∫ V_j(t + y) dy over 0 ≤ y ≤ |a_j|

and t_j, given t_{j−1}, has a density in proportion to V_j. That is Rosenblatt's transformation.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from limen_core.arrays import TINY, Array, Indices, Mask

_CELLS = 4096  # which give the law's moments to about six digits


@dataclass(frozen=True)
class Slab:
    """Maps the unit cube onto {u : lower ≤ a · u ≤ upper}, and keeps a uniform law uniform.

    Methods take (m, inputs), and change only the n `columns` in which a is not 0.
    """

    columns: Indices  # (n,)
    widths: Array  # |a_j|, (n,)
    mirrored: Mask  # (n,), where y counts down from u = 1
    sums: Array  # the values of t at which the tables are given, falling
    tails: Array  # (n, sums), the integral of V_j from each t on
    share: float  # of the cube

    @classmethod
    def of(cls, a: Array, lower: float, upper: float) -> Self:
        columns = np.flatnonzero(a)
        widths, mirrored, least = np.abs(a[columns]), a[columns] < 0, a[a < 0].sum()
        lower, upper = np.clip([lower - least, upper - least], 0, total := widths.sum())
        if lower + upper > total:  # a small V keeps its digits only in the tail near `upper`
            lower, upper, mirrored = total - upper, total - lower, ~mirrored
        t = np.union1d(np.linspace(0, upper, _CELLS + 1), [lower])
        tail, tails = (upper - t).clip(max=upper - lower), []
        for width in widths[::-1]:
            tails.append(tail[::-1])
            volume = (tail - np.interp(t + width, t, tail)) / width
            cells = np.diff(t) * (volume[1:] + volume[:-1]) / 2
            tail = np.append(np.cumsum(cells[::-1])[::-1], 0)
        return cls(columns, widths, mirrored, t[::-1], np.array(tails[::-1]), float(volume[0]))

    def forward(self, uniform: Array) -> Array:
        box, t = uniform.copy(), np.zeros(len(uniform))
        for k, (j, width) in enumerate(zip(self.columns, self.widths, strict=True)):
            start, end = self._tail(k, t), self._tail(k, t + width)
            reached = np.interp(start + uniform[:, j] * (end - start), self.tails[k], self.sums)
            t = t + (y := (reached - t).clip(0, width))
            box[:, j] = 1 - y / width if self.mirrored[k] else y / width
        return box

    def inverse(self, box: Array) -> Array:
        uniform, t = box.copy(), np.zeros(len(box))
        for k, (j, width) in enumerate(zip(self.columns, self.widths, strict=True)):
            start, end = self._tail(k, t), self._tail(k, t + width)
            t = t + width * (1 - box[:, j] if self.mirrored[k] else box[:, j])
            uniform[:, j] = (start - self._tail(k, t)) / np.maximum(start - end, TINY)
        return uniform

    def _tail(self, k: int, t: Array) -> Array:
        return np.interp(t, self.sums[::-1], self.tails[k, ::-1])
