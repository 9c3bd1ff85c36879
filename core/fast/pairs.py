"""Turns the formulas of `core.gp.kernels` into loops over pairs of points.

Each loop takes one row of `points` (m, d) at a time against `axes` (d, n), the other points
transposed. Indices are unsigned, so that they need no check for −1 and the loops vectorise.
"""

from collections.abc import Callable

import numpy as np

from limen_core.arrays import Array
from limen_core.fast.jit import FARTHEST, around, compiled, compiled_sum, decay

Profile = Callable[[float], tuple[float, float]]
Factor = Callable[[float], tuple[float, float, float]]
# Fills `values` (m, n). If `upper`, it fills that triangle alone, and that of `slopes` too.
Fill = Callable[[Array, Array, Array, Array, bool], None]
# Given `axes` and the upper triangles of weights and slopes, returns a gradient shaped as `axes`.
Contract = Callable[[Array, Array, Array], Array]


def radial_loops(profile: Profile) -> tuple[Fill, Contract]:
    @compiled
    @around(profile)
    def fill(points: Array, axes: Array, values: Array, slopes: Array, upper: bool) -> None:
        for i in range(len(points)):
            first = np.uintp(i * upper)
            row, slope = values[i, first:], slopes[first, first:]
            row[:] = 0
            for j in range(len(axes)):
                x = points[i, j]
                for k in range(len(row)):
                    row[k] += (x - axes[j, first + np.uintp(k)]) ** 2
            for k in range(len(row)):
                row[k], slope[k] = profile(row[k])

    return fill, _contract_radial


def product_loops(factor: Factor) -> tuple[Fill, Contract]:
    @compiled
    @around(factor)
    def fill(points: Array, axes: Array, values: Array, slopes: Array, upper: bool) -> None:
        for i in range(len(points)):
            first = np.uintp(i * upper)
            row, exponents = values[i, first:], slopes[first, first:]
            row[:], exponents[:] = 1, 0
            for j in range(len(axes)):
                x = points[i, j]
                for k in range(len(row)):
                    distance = abs(x - axes[j, first + np.uintp(k)])
                    polynomial, s, _ = factor(distance if distance < FARTHEST else FARTHEST)
                    row[k] *= polynomial
                    exponents[k] += s
            for k in range(len(row)):
                row[k] = exponents[k] = row[k] * decay(exponents[k]) * (exponents[k] < FARTHEST)

    return fill, _contraction(factor)


def _contraction(factor: Factor) -> Contract:
    @compiled_sum
    @around(factor)
    def contract(axes: Array, weights: Array, slopes: Array) -> Array:
        gradient, pulls = np.zeros(axes.shape), np.empty(axes.shape[1])
        for i in range(axes.shape[1]):
            count, first = axes.shape[1] - i, np.uintp(i)
            for k in range(count):
                pulls[k] = weights[i, first + np.uintp(k)] * slopes[i, first + np.uintp(k)]
            for j in range(len(axes)):
                x, total = axes[j, i], 0.0
                for k in range(count):
                    step = x - axes[j, first + np.uintp(k)]
                    step *= factor(abs(step))[2]
                    total += pulls[k] * step
                    gradient[j, first + np.uintp(k)] += pulls[k] * step
                gradient[j, i] -= total
        return gradient

    return contract


def _no_factor(distance: float) -> tuple[float, float, float]:
    return 1.0, 0.0, 1.0


_contract_radial = _contraction(_no_factor)
