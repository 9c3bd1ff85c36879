"""Correlation functions of points that are already divided by their length scales.

All but the product form are k(r), with r the Euclidean distance, so that

    −∂k(a, b)/∂a_j = slope · (a_j − b_j),   slope = −k′(r) / r

The loops take one point at a time against all the others, which they hold one input a row.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.compiled import compiled, compiled_sum, decay

# Maps an upper triangle W to ∂(Σ_{a<b} W_ab R_ab)/∂zᵀ, with no n × n × d tensor.
Contraction = Callable[[Array], Array]

_SQUARED_EXPONENTIAL, _MATERN52, _MATERN32, _PRODUCT, _RATIONAL_QUADRATIC = range(5)
_ROOT5 = 5**0.5
_SHORTEST_ROW = 16  # a shorter loop does not vectorise
_FARTHEST = 300.0  # caps each factor of the product form, which keeps it finite


@dataclass(frozen=True)
class Kernel:
    form: int

    def correlation(self, a: Array, b: Array) -> Array:
        if len(b) < min(len(a), _SHORTEST_ROW):
            return np.ascontiguousarray(self.correlation(b, a).T)
        return _matrix(self.form, np.ascontiguousarray(a), np.ascontiguousarray(b.T))

    def weighted_sum(self, a: Array, b: Array, weights: Array) -> Array:
        """`correlation(a, b) @ weights`, with the loops along the longer side."""
        if len(a) > len(b):
            return weights @ self.correlation(b, a)
        return self.correlation(a, b) @ weights

    def differentiate(self, z: Array) -> tuple[Array, Contraction]:
        """The upper triangle of the correlation matrix R of `z`, and the way to its gradient."""
        axes = np.ascontiguousarray(z.T)
        correlation, slopes = np.zeros((len(z), len(z))), np.empty((len(z), len(z)))
        _fill_triangles(self.form, np.ascontiguousarray(z), axes, correlation, slopes)
        return correlation, lambda weights: _contract(self.form, axes, weights, slopes)


KERNELS = {
    "squared_exponential": Kernel(_SQUARED_EXPONENTIAL),
    "matern52": Kernel(_MATERN52),
    "matern32": Kernel(_MATERN32),
    "matern52_product": Kernel(_PRODUCT),
    "rational_quadratic": Kernel(_RATIONAL_QUADRATIC),
}


@compiled
def _apply_profile(form: int, values: Array, slopes: Array) -> None:
    """Turns each r² in `values` into k."""
    if form == _SQUARED_EXPONENTIAL:
        for k in range(len(values)):
            values[k] = slopes[k] = decay(0.5 * values[k])
    elif form == _MATERN52:
        for k in range(len(values)):
            s = np.sqrt(5 * values[k])
            tail = decay(s)
            values[k], slopes[k] = (1 + s + 5 / 3 * values[k]) * tail, 5 / 3 * (1 + s) * tail
    elif form == _MATERN32:
        for k in range(len(values)):
            s = np.sqrt(3 * values[k])
            tail = decay(s)
            values[k], slopes[k] = (1 + s) * tail, 3 * tail
    else:  # (1 + r²/4)⁻², a mixture of squared exponentials over length scales
        for k in range(len(values)):
            root = 4 / (4 + values[k])
            values[k], slopes[k] = root * root, root * root * root


@compiled
def _fill_row(form: int, point: Array, axes: Array, values: Array, slopes: Array) -> None:
    """The correlations of `point` with the last `len(values)` points of `axes`."""
    first = np.uintp(axes.shape[1] - len(values))  # unsigned, so that it needs no check for −1
    if form != _PRODUCT:
        values[:] = 0
        for j in range(len(point)):
            x = point[j]
            for k in range(len(values)):
                values[k] += (x - axes[j, first + np.uintp(k)]) ** 2
        _apply_profile(form, values, slopes)
        return
    # Π_j (1 + s_j + s_j²/3) exp(−s_j), with s_j = √5 |Δ_j|. For its gradient, slope = k.
    values[:], slopes[:] = 1, 0
    for j in range(len(point)):
        x = point[j]
        for k in range(len(values)):
            s = _ROOT5 * abs(x - axes[j, first + np.uintp(k)])
            s = s if s < _FARTHEST else _FARTHEST
            values[k] *= 1 + s * (1 + s * (1 / 3))
            slopes[k] += s
    for k in range(len(values)):
        values[k] = slopes[k] = values[k] * decay(slopes[k]) * (slopes[k] < _FARTHEST)


@compiled
def _matrix(form: int, points: Array, axes: Array) -> Array:
    matrix, unused = np.empty((len(points), axes.shape[1])), np.empty(axes.shape[1])
    for i in range(len(points)):
        _fill_row(form, points[i], axes, matrix[i], unused)
    return matrix


@compiled
def _fill_triangles(form: int, points: Array, axes: Array, values: Array, slopes: Array) -> None:
    for i in range(len(points)):
        _fill_row(form, points[i], axes, values[i, i:], slopes[i, i:])


@compiled_sum
def _contract(form: int, axes: Array, weights: Array, slopes: Array) -> Array:
    gradient, pulls = np.zeros(axes.shape), np.empty(axes.shape[1])
    for i in range(axes.shape[1]):
        count, first = axes.shape[1] - i, np.uintp(i)
        for k in range(count):
            pulls[k] = weights[i, first + np.uintp(k)] * slopes[i, first + np.uintp(k)]
        for j in range(len(axes)):
            x, total = axes[j, i], 0.0
            for k in range(count):
                step = x - axes[j, first + np.uintp(k)]
                if form == _PRODUCT:  # −∂log k/∂s = s (1 + s) / (3 + 3s + s²)
                    s = _ROOT5 * abs(step)
                    step *= 5 * (1 + s) / (3 + s * (3 + s))
                total += pulls[k] * step
                gradient[j, first + np.uintp(k)] += pulls[k] * step
            gradient[j, i] -= total
    return gradient
