"""Loops that Numba compiles, where NumPy would make many passes or many small calls.

The first call on a machine compiles a loop, and later processes load it from Numba's cache.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

_LOG2_HIGH, _LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_TAYLOR = tuple(1 / math.factorial(k) for k in range(13))
# Adding this to a whole number leaves it, with the exponent's bias, in a double's lowest bits.
_BIAS = 2.0**52 + 1023


def _compile(function: Function, *liberties: str) -> Function:
    loop = numba.njit(function, nogil=True, error_model="numpy", fastmath={"contract", *liberties})
    # A service account may have nowhere to keep a cache, and NUMBA_DISABLE_JIT leaves none to keep.
    with suppress(RuntimeError, AttributeError):
        loop.enable_caching()
    return cast(Function, loop)


def compiled(function: Function) -> Function:
    return _compile(function)


def compiled_sum(function: Function) -> Function:
    """For a loop whose additions may be done in any order, which lets them run side by side."""
    return _compile(function, "reassoc", "nsz")


@compiled
def decay(s: float) -> float:
    """e⁻ˢ for s ≥ 0, as 2ᵏ eʳ with |r| ≤ log(2)/2. Unlike the C library's, it vectorises."""
    s = s if s < 300 else 300.0  # products of smaller values would be denormal, and slow
    k = np.floor(0.5 - s * (1 / _LOG2_HIGH))
    r = -s - k * _LOG2_HIGH - k * _LOG2_LOW
    c, r2 = _TAYLOR, r * r
    r4 = r2 * r2
    # Estrin's scheme: the three parts do not wait for each other.
    low = c[1] + c[2] * r + (c[3] + c[4] * r) * r2
    middle = c[5] + c[6] * r + (c[7] + c[8] * r) * r2
    high = c[9] + c[10] * r + (c[11] + c[12] * r) * r2
    power = np.int64(np.float64(k + _BIAS).view(np.int64) << 52).view(np.float64)
    return (1 + r * (low + (middle + high * r4) * r4)) * power  # type: ignore[no-any-return]
