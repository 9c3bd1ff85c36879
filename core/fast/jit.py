"""Compiles loops with Numba, where NumPy would make many passes or many small calls.

The first call on a machine compiles a loop, and later processes load it from Numba's cache.
"""

import inspect
import math
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

FARTHEST = 300.0  # e⁻ˢ is held here, since products of smaller values are denormal, and slow
_TAYLOR = tuple(1 / math.factorial(k) for k in range(13))


def compiled(function: Function, *liberties: str) -> Function:
    loop = numba.njit(function, nogil=True, error_model="numpy", fastmath={"contract", *liberties})
    # A service account may have nowhere to keep a cache, and NUMBA_DISABLE_JIT leaves none to keep.
    with suppress(RuntimeError, AttributeError):
        loop.enable_caching()
    return cast(Function, loop)


def compiled_sum(function: Function) -> Function:
    """For a loop whose additions may be done in any order, which lets them run side by side."""
    return compiled(function, "reassoc", "nsz")


def around(formula: Callable[..., Any]) -> Callable[[Function], Function]:
    """Lets the decorated loop call `formula`, a plain function of floats from another file."""
    register_jitable(inline="always")(formula)

    def name_after_formula(loop: Function) -> Function:
        # Numba names a cache after the loop, and notices changes to the loop's file alone.
        loop.__qualname__ += f".{zlib.crc32(inspect.getsource(formula).encode())}"
        return loop

    return name_after_formula


@compiled
def decay(s: float) -> float:
    """e⁻ˢ for s ≥ 0, as 2ᵏ eʳ with |r| ≤ log(2)/2. Unlike the C library's, it vectorises."""
    log2_high, log2_low = 0.6931471803691238, 1.9082149292705877e-10
    s = s if s < FARTHEST else FARTHEST
    k = np.floor(0.5 - s * (1 / log2_high))
    r = -s - k * log2_high - k * log2_low
    c, r2 = _TAYLOR, r * r
    r4 = r2 * r2
    # Estrin's scheme: the three parts do not wait for each other.
    low = c[1] + c[2] * r + (c[3] + c[4] * r) * r2
    middle = c[5] + c[6] * r + (c[7] + c[8] * r) * r2
    high = c[9] + c[10] * r + (c[11] + c[12] * r) * r2
    # Adding 2⁵² leaves k, with the exponent's bias, in a double's lowest bits.
    power = np.int64(np.float64(k + (2.0**52 + 1023)).view(np.int64) << 52).view(np.float64)
    return (1 + r * (low + (middle + high * r4) * r4)) * power  # type: ignore[no-any-return]
