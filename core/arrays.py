"""Array types, and the blocking that keeps prediction in cache and in bounded memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

_BLOCK_ELEMENTS = 2**15  # three temporaries of this size fit a 1 MB cache
_LANES = 32  # a compiled loop over a multiple of this has no slow remainder
_SMALLEST_BLOCK = 128  # with fewer rows, a triangular solve is bound by memory

# Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise it hands
# each temporary back to the kernel, and the page faults can double a computation's time.
np.empty(31 * 2**20, np.uint8)


def blocks(rows: int, columns: int) -> Iterator[slice]:
    """Row slices of a `rows` × `columns` matrix that is never built whole."""
    step = max(_SMALLEST_BLOCK, _BLOCK_ELEMENTS // max(columns, 1) // _LANES * _LANES)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def add_product(matrix: Array, factor: float, a: Array, b: Array, kept: float = 1.0) -> None:
    """matrix ← kept · matrix + factor · a bᵀ, in place and in one pass."""
    if a.size and b.size:
        blas.dgemm(factor, b.T, a.T, kept, matrix.T, trans_a=1, overwrite_c=1)


def squared_distances(a: Array, b: Array) -> Array:
    """‖aᵢ − bⱼ‖² from one matrix product, to an absolute error near 1e-16 · ‖a‖²."""
    left, right = np.ones((len(a), a.shape[1] + 2)), np.ones((len(b), b.shape[1] + 2))
    left[:, :-2], left[:, -2] = -2 * a, np.einsum("ij,ij->i", a, a)
    right[:, :-2], right[:, -1] = b, np.einsum("ij,ij->i", b, b)
    squares: Array = left @ right.T
    np.abs(squares, out=squares)
    return squares
