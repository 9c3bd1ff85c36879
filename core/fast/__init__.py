"""Speed tricks. Only this package knows Numba, and nothing here decides a result."""

import functools
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy.linalg import blas

from limen_core.arrays import Array

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):  # noqa: N801
    """That of `functools`, without the lock that all instances share in Python 3.11."""

    if not TYPE_CHECKING:

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


def add_product(matrix: Array, factor: float, a: Array, b: Array, kept: float = 1.0) -> None:
    """matrix ← kept · matrix + factor · a bᵀ, in place and in one pass."""
    if a.size and b.size:
        blas.dgemm(factor, b.T, a.T, kept, matrix.T, trans_a=1, overwrite_c=1)


def keep_freed_memory() -> None:
    """For a process's entry point to call, since it changes the allocator for the whole process.

    Once it has freed a block just under 32 MiB, glibc keeps smaller ones for reuse. Otherwise it
    hands each temporary back to the kernel, and the page faults can double a computation's time.
    """
    np.empty(31 * 2**20, np.uint8)
