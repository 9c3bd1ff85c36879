"""Space-filling designs in the unit cube."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtri
from scipy.stats import qmc

from limen_core.arrays import Array, blocks, squared_distances

_SWAP_ROUNDS = 400  # after these, the smallest distance barely grows
_SWAPS_PER_ROUND = 16  # tried together, at little more than the cost of one


def sobol(count: int, dimension: int, rng: np.random.Generator) -> Array:
    """The first `count` points of a scrambled Sobol sequence."""
    return qmc.Sobol(dimension, rng=rng).random_base2((count - 1).bit_length())[:count]


def normal_points(count: int, dimension: int, rng: np.random.Generator) -> Array:
    return ndtri(sobol(count, dimension, rng) + 2.0**-31)  # to the middle of Sobol's 30-bit cells


def farthest(points: Array, known: Array, count: int, room: Array | float = np.inf) -> list[int]:
    """The rows that are each as far as can be from `known` and from those before it.

    `room` is each point's squared distance from anything else to keep away from.
    """
    left, chosen = np.full(len(points), room), []
    for block in blocks(len(points), len(known)):
        nearest = squared_distances(points[block], known).min(axis=1, initial=np.inf)
        left[block] = np.minimum(left[block], nearest)
    for _ in range(count):
        chosen.append(best := int(np.argmax(left)))
        left = np.minimum(left, ((points - points[best]) ** 2).sum(axis=1))
    return chosen


def maximin_latin_hypercube(count: int, dimension: int, rng: np.random.Generator) -> Array:
    """A Latin hypercube whose closest points are pushed apart by swapping coordinates."""
    points = qmc.LatinHypercube(dimension, rng=rng).random(count)
    if count < 3 or dimension == 1:
        return points
    crowding = _crowding(cdist(points, points, "sqeuclidean"))
    np.fill_diagonal(crowding, 0)
    totals = crowding.sum(axis=1)
    tries = np.arange(_SWAPS_PER_ROUND)
    for _ in range(_SWAP_ROUNDS):
        first = rng.choice(count, p=totals / totals.sum())
        seconds = (first + rng.integers(1, count, _SWAPS_PER_ROUND)) % count
        axes = rng.integers(dimension, size=_SWAPS_PER_ROUND)
        moved = np.stack([points[np.full_like(seconds, first)], points[seconds]])
        moved[:, tries, axes] = moved[::-1, tries, axes]
        rows = _crowding(cdist(moved.reshape(-1, dimension), points, "sqeuclidean"))
        rows = rows.reshape(2, _SWAPS_PER_ROUND, count)
        # A swap leaves the distance between its own two points as it was.
        rows[:, :, first] = rows[:, tries, seconds] = 0
        before = totals[first] + totals[seconds] - 2 * crowding[first, seconds]
        gains = before - rows.sum(axis=(0, 2))
        best = np.argmax(gains)
        if gains[best] > 0:
            pair = [first, seconds[best]]
            rows[0, best, pair[1]] = rows[1, best, first] = crowding[first, pair[1]]
            points[pair] = moved[:, best]
            crowding[pair], crowding[:, pair] = rows[:, best], rows[:, best].T
            totals = crowding.sum(axis=1)
    return points


def _crowding(squares: Array) -> Array:
    """The terms d⁻¹⁶ of Morris and Mitchell's smooth stand-in for the smallest distance."""
    return np.maximum(squares, 1e-12) ** -8


def initial_size(dimension: int) -> int:
    """The runs that only fill space, by default: enough to fit a plane, and to see if it bends."""
    return max(10, 2 * dimension + 2)
