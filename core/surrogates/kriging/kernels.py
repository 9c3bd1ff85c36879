"""Correlation functions of points that are already divided by their length scales."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from core.arrays import Array, squared_distances

# Maps a matrix W, which it may overwrite, to ∂(Σ_ab W_ab R_ab)/∂z, with no n × n × d tensor.
Contraction = Callable[[Array], Array]


class Kernel(Protocol):
    def correlation(self, a: Array, b: Array) -> Array: ...

    def differentiate(self, z: Array) -> tuple[Array, Contraction]:
        """The correlation matrix R of `z`, the caller's to change, and the way to its gradient."""


@dataclass(frozen=True)
class Radial:
    """k(r), with r the Euclidean distance. Then ∂k(a, b)/∂a_j = k′(r)/r · (a_j − b_j)."""

    profile: Callable[[Array, bool], tuple[Array, Array]]

    def correlation(self, a: Array, b: Array) -> Array:
        return self.profile(squared_distances(a, b), False)[0]

    def differentiate(self, z: Array) -> tuple[Array, Contraction]:
        correlation, slope = self.profile(squared_distances(z, z), True)

        def contract(weights: Array) -> Array:
            weights *= slope
            padded = np.column_stack([z, np.ones(len(z))])
            sums = weights @ padded + weights.T @ padded
            return np.asarray(sums[:, :-1] - sums[:, -1:] * z)

        return correlation.copy() if correlation is slope else correlation, contract


# Each profile overwrites r² and returns k, then −k′(r)/r if `with_slope` and scratch if not.


def _squared_exponential(squares: Array, with_slope: bool) -> tuple[Array, Array]:
    squares *= -0.5
    correlation = np.exp(squares, out=squares)
    return correlation, correlation


def _matern32(squares: Array, with_slope: bool) -> tuple[Array, Array]:
    """(1 + s) e⁻ˢ, with s = √3 r."""
    negative_s = np.sqrt(squares, out=squares)
    negative_s *= -np.sqrt(3)
    decay = np.exp(negative_s)
    correlation = np.subtract(1, negative_s, out=negative_s)
    correlation *= decay
    if with_slope:
        decay *= 3
    return correlation, decay


def _matern52(squares: Array, with_slope: bool) -> tuple[Array, Array]:
    """(1 + s + s²/3) e⁻ˢ, with s = √5 r."""
    negative_s = np.sqrt(squares)
    negative_s *= -np.sqrt(5)
    decay = np.exp(negative_s)
    linear = np.subtract(1, negative_s, out=negative_s)
    squares *= 5 / 3
    squares += linear
    squares *= decay
    if with_slope:
        linear *= decay
        linear *= 5 / 3
    return squares, linear


def _rational_quadratic(squares: Array, with_slope: bool) -> tuple[Array, Array]:
    """(1 + r²/4)⁻², a mixture of squared exponentials over length scales."""
    squares += 4
    root = np.divide(4, squares, out=squares)
    correlation = root * root
    if with_slope:
        root *= correlation
    return correlation, root


class ProductMatern52:
    """Π_j (1 + s_j + s_j²/3) exp(−s_j), with s_j = √5 |Δ_j|."""

    def correlation(self, a: Array, b: Array) -> Array:
        shape = len(a), len(b)
        exponent, product, factor = np.zeros(shape), np.ones(shape), np.empty(shape)
        # In units of √3, the factor is (s + √3/2)² + 1/4. The cap keeps the product finite.
        for left, right in zip(a.T * np.sqrt(5 / 3), b.T * np.sqrt(5 / 3), strict=True):
            np.abs(np.subtract(left[:, None], right, out=factor), out=factor)
            np.minimum(factor, 500.0, out=factor)
            exponent += factor
            factor += np.sqrt(3) / 2
            factor *= factor
            factor += 0.25
            product *= factor
        exponent *= -np.sqrt(3)
        product *= np.exp(exponent, out=exponent)
        return product

    def differentiate(self, z: Array) -> tuple[Array, Contraction]:
        correlation = self.correlation(z, z)

        def contract(weights: Array) -> Array:
            weights *= correlation
            terms, gradient = weights + weights.T, np.empty(z.shape)
            for axis, column in enumerate(z.T * np.sqrt(5)):
                signed = column - column[:, None]
                linear = 1 + np.abs(signed)
                # −∂log k/∂s = s (1 + s) / (3 + 3s + s²)
                slope = signed * linear / (3 * linear + signed * signed)
                gradient[:, axis] = np.einsum("ij,ij->i", terms, slope)
            return np.asarray(np.sqrt(5) * gradient)

        return correlation.copy(), contract


KERNELS: dict[str, Kernel] = {
    "squared_exponential": Radial(_squared_exponential),
    "matern52": Radial(_matern52),
    "matern32": Radial(_matern32),
    "matern52_product": ProductMatern52(),
    "rational_quadratic": Radial(_rational_quadratic),
}
