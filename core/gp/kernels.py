"""Correlation functions, of points that are already divided by their length scales.

To add one, write its formula as a function of floats, and name it in `KERNELS`.
`decay(s)` is e⁻ˢ. Source: Rasmussen and Williams (2006), section 4.2.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

import numpy as np

from limen_core.arrays import Array
from limen_core.fast.jit import decay
from limen_core.fast.pairs import Contract, Fill, product_loops, radial_loops

# A radial kernel maps the squared distance r² to k(r) and −k′(r) / r.


def squared_exponential(r2: float) -> tuple[float, float]:
    """k = exp(−r² / 2)"""
    k = decay(0.5 * r2)
    return k, k


def matern52(r2: float) -> tuple[float, float]:
    """k = (1 + s + s²/3) e⁻ˢ, with s = √5 r"""
    s = sqrt(5 * r2)
    tail = decay(s)
    return (1 + s + 5 / 3 * r2) * tail, 5 / 3 * (1 + s) * tail


def matern32(r2: float) -> tuple[float, float]:
    """k = (1 + s) e⁻ˢ, with s = √3 r"""
    s = sqrt(3 * r2)
    tail = decay(s)
    return (1 + s) * tail, 3 * tail


def rational_quadratic(r2: float) -> tuple[float, float]:
    """k = (1 + r²/4)⁻², a mixture of squared exponentials over length scales"""
    root = 4 / (4 + r2)
    return root * root, root * root * root


# A product kernel is Π_j q(r_j) exp(−s(r_j)), over each input's own distance r_j.
# Its factor maps r_j to q, s and −(∂log k/∂r_j) / r_j.


def matern52_factor(r: float) -> tuple[float, float, float]:
    """q = 1 + s + s²/3, with s = √5 r"""
    s = sqrt(5) * r
    return 1 + s * (1 + s * (1 / 3)), s, 5 * (1 + s) / (3 + s * (3 + s))


@dataclass(frozen=True)
class Kernel:
    """One of the formulas above, applied to pairs of rows of a (m, d) and b (n, d)."""

    _fill: Fill
    _contract: Contract

    def correlation(self, a: Array, b: Array) -> Array:
        """(m, n). It is fastest with the longer side as b."""
        matrix, unused = np.empty((len(a), len(b))), np.empty((1, len(b)))
        self._fill(np.ascontiguousarray(a), np.ascontiguousarray(b.T), matrix, unused, False)
        return matrix

    def differentiate(self, a: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The upper triangle of R = `correlation(a, a)`, and a map from weights to a gradient.

        The map takes an upper triangle W to ∂(Σ_{i<k} W_ik R_ik)/∂aᵀ, which is (d, n), and builds
        no n × n × d tensor.
        """
        axes = np.ascontiguousarray(a.T)
        upper, slopes = np.zeros((len(a), len(a))), np.empty((len(a), len(a)))
        self._fill(np.ascontiguousarray(a), axes, upper, slopes, True)
        return upper, lambda weights: self._contract(axes, weights, slopes)


KERNELS = {
    "squared_exponential": Kernel(*radial_loops(squared_exponential)),
    "matern52": Kernel(*radial_loops(matern52)),
    "matern32": Kernel(*radial_loops(matern32)),
    "rational_quadratic": Kernel(*radial_loops(rational_quadratic)),
    "matern52_product": Kernel(*product_loops(matern52_factor)),
}
