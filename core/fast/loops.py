"""Fused loops. Each gives the array expression that it stands for."""

import numpy as np

from limen_core.arrays import TINY, Array
from limen_core.fast.jit import compiled, compiled_sum, decay


@compiled
def chebyshev_terms(points: Array, degree: int, pairs: bool) -> Array:
    """With x = 2 · points − 1: T₁(x_j) … T_degree(x_j) for each j, then x_i x_j if `pairs`.

    Past degree 2, x is held within [−1, 1].
    """
    count, dimension = points.shape
    terms = np.empty((count, dimension * degree + pairs * dimension * (dimension - 1) // 2))
    for i in range(count if degree else 0):
        product = dimension * degree
        for j in range(dimension):
            x = 2 * points[i, j] - 1
            within = min(max(x, -1), 1)
            before, term = 1.0, within
            for k in range(degree):
                terms[i, j * degree + k] = x if k == 0 else 2 * x * x - 1 if k == 1 else term
                before, term = term, 2 * within * term - before
            for other in range(j + 1, dimension if pairs else 0):
                terms[i, product] = x * (2 * points[i, other] - 1)
                product += 1
    return terms


@compiled_sum
def unexplained_variance(features: Array, whitened: Array, ones: Array) -> tuple[Array, Array]:
    """[features, h] and 1 + ‖features‖² − ‖v‖² + h², with h = (1 − vᵀ ones) / ‖ones‖.

    `features` has a row for each point, and `whitened` a column v.
    """
    count, terms = features.shape
    extended, left, level = np.empty((count, terms + 1)), np.ones(count), np.zeros(count)
    for k in range(len(ones)):
        for i in range(count):
            left[i] -= whitened[k, i] ** 2
            level[i] += whitened[k, i] * ones[k]
    norm = np.sum(ones * ones) ** 0.5
    for i in range(count):
        for k in range(terms + 1):
            extended[i, k] = features[i, k] if k < terms else (1 - level[i]) / norm
            left[i] += extended[i, k] ** 2
    return extended, left


@compiled
def variance_ratios(covariance: Array, of_results: Array, left: Array, precision: Array) -> None:
    """covariance ← (left − covariance² / of_results[:, None])⁺ · precision"""
    for i in range(len(of_results)):
        gain, row = 1 / of_results[i], covariance[i]
        for node in range(len(left)):
            ratio = (left[node] - row[node] * gain * row[node]) * precision[node]
            row[node] = ratio if ratio > 0 else 0.0


@compiled_sum
def power_series(series: Array, ratio: Array) -> Array:
    """Σ_k ratio^(k + 1) @ series[k]"""
    totals, powers = np.empty(len(ratio)), np.empty(ratio.shape[1])
    for i in range(len(ratio)):
        powers[:], total = 1, 0.0
        for k in range(len(series)):
            for node in range(len(powers)):
                powers[node] *= ratio[i, node]
                total += series[k, node] * powers[node]
        totals[i] = total
    return totals


@compiled
def gaussian_sum(axes: Array, heights: Array, centres: Array, inverses: Array) -> Array:
    """Σ_c heights[c] exp(−‖inverses[c] (z − centres[c])‖² / 2), at each column z of `axes`."""
    count = axes.shape[1]
    density, squares, whitened = np.zeros(count), np.empty(count), np.empty(count)
    for c in range(len(heights)):
        squares[:] = 0
        for i in range(len(axes)):
            whitened[:] = 0
            for j in range(i + 1):  # the inverses are lower triangular
                factor, centre = inverses[c, i, j], centres[c, j]
                for k in range(len(whitened)):
                    whitened[k] += factor * (axes[j, k] - centre)
            for k in range(len(whitened)):
                squares[k] += whitened[k] ** 2
        for k in range(len(density)):
            density[k] += heights[c] * decay(squares[k] / 2)
    return density


@compiled_sum
def inverse_distance_sums(
    points: Array, axes: Array, votes: Array, skip_own: bool
) -> tuple[Array, Array]:
    """Σ_k votes[:, k] / d_k², and d₁/d₂, with d_k a point's distance from column k of `axes`.

    d₁ ≤ d₂ are the two least. With `skip_own`, point i leaves out column i.
    """
    sums, ratios = np.empty((len(points), len(votes))), np.empty((len(points), 1))
    squares = np.empty(axes.shape[1])
    for i in range(len(points)):
        squares[:] = 0
        for j in range(len(axes)):
            for k in range(len(squares)):
                squares[k] += (points[i, j] - axes[j, k]) ** 2
        if skip_own:
            squares[i] = np.inf
        least = second = np.inf
        for square in squares:
            if square < second:
                least, second = min(least, square), max(least, square)
        ratios[i] = np.sqrt(least / second) if second > 0 else 0.0
        for k in range(len(squares)):
            squares[k] = 1 / (squares[k] + TINY)
        for member in range(len(votes)):
            total = 0.0
            for k in range(len(squares)):
                total += squares[k] * votes[member, k]
            sums[i, member] = total
    return sums, ratios
