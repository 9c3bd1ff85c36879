"""Array types, and the blocking that keeps prediction in cache and in bounded memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

# Keeps a logarithm or a quotient finite. Its square is still a normal double.
TINY = float(np.sqrt(np.finfo(float).tiny))

# Vectorised loops have no slow remainder over a multiple of this many rows. With fewer, a
# triangular solve is bound by memory. A block has about twice its square of elements, to fit cache.
_BLOCK_ROWS = 128


def blocks(rows: int, columns: int) -> Iterator[slice]:
    """Row slices of a `rows` × `columns` matrix that is never built whole."""
    step = _BLOCK_ROWS * max(1, 2 * _BLOCK_ROWS // max(columns, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def squared_distances(a: Array, b: Array) -> Array:
    """‖aᵢ − bⱼ‖² from one matrix product, to an absolute error near 1e-16 · ‖a‖²."""
    left, right = np.ones((len(a), a.shape[1] + 2)), np.ones((len(b), b.shape[1] + 2))
    left[:, :-2], left[:, -2] = -2 * a, np.einsum("ij,ij->i", a, a)
    right[:, :-2], right[:, -1] = b, np.einsum("ij,ij->i", b, b)
    squares: Array = left @ right.T
    np.abs(squares, out=squares)
    return squares
