"""Finds a set's boundary from membership alone, so that kinks, jumps and categories do no harm."""

from collections.abc import Callable

import numpy as np

from limen_core.arrays import Array, Mask

Membership = Callable[[Array], Mask]  # of points (m, d)

_SECTIONS = 8  # a call costs as much as many points, so this beats bisection


def along(holds: Membership, starts: Array, ends: Array, fractions: Array) -> Mask:
    """Membership (m, f) at fractions (f,) or (m, f) of the way from starts to ends (m, d)."""
    points = starts[:, None] + fractions[..., None] * (ends - starts)[:, None]
    return holds(points.reshape(-1, points.shape[-1])).reshape(points.shape[:2])


def first_exit(holds: Membership, starts: Array, ends: Array, rounds: int) -> Array:
    """The fraction (m,) of each way that is in the set, short by up to 8^−rounds."""
    reached, step = np.zeros(len(starts)), 1.0
    for _ in range(rounds):
        step /= _SECTIONS
        held = along(holds, starts, ends, reached[:, None] + step * np.arange(1, _SECTIONS))
        reached += step * held.cumprod(axis=1).sum(axis=1)
    return reached
