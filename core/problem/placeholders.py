"""Results such as 1e30 or −999, by which a simulator says "far out" or "did not converge".

Such a value would set a model's scale, and flatten every other result. It is known by where it
lies, and never by its digits.
"""

import numpy as np

from core.arrays import Array
from core.problem.samples import FEWEST_SAMPLES

_MARGIN = 0.1  # past the other values, as a share of their range, is where a placeholder is put


def clip_placeholders(x: Array, values: Array, thresholds: Array, ends: tuple[int, ...]) -> Array:
    """The values (rows,), with placeholders moved to just past the others and the thresholds.

    `ends` has −1 if low values may be placeholders, and 1 if high ones may. The ordinary values
    grow outwards from the median, until the next one leaves too wide a gap.
    """
    results = np.unique(np.c_[values, x][~np.isnan(values)], axis=0)[:, 0]
    distinct, counts = np.unique(results, return_counts=True)
    if len(distinct) <= FEWEST_SAMPLES:
        return values
    distances = np.abs(distinct - distinct[len(distinct) // 2])
    order = np.argsort(distances)
    ordered, repeats = distinct[order], counts[order] > 1
    # Of the values so far, and then of the thresholds too.
    lowest, highest = np.minimum.accumulate(ordered)[:-1], np.maximum.accumulate(ordered)[:-1]
    low = np.minimum(lowest, thresholds.min(initial=np.inf))
    high = np.maximum(highest, thresholds.max(initial=-np.inf))
    # A heavy tail leaves gaps too, the wider the more its range exceeds its median deviation. But
    # where no other value ties, one that does is a constant in the simulator's code.
    tail = 2 + (highest - lowest) / distances[order[(len(order) - 1) // 2]]
    tail[(repeats & (np.cumsum(repeats) == 1))[1:]] = 1
    gaps = np.maximum(low - ordered[1:], ordered[1:] - high).clip(min=0)
    far = np.sqrt(gaps) > tail * np.sqrt(2 * (high - low))  # gap / range > 2 tail²
    far[: max(FEWEST_SAMPLES - 1, len(far) - 3, (len(order) - 1) // 2)] = False  # codes are few
    if not far.any():
        return values
    edges = np.array([low, high])[:, far.argmax()]
    edges += _MARGIN * np.ptp(edges) * np.array([-1, 1])
    return values.clip(*np.where(np.isin([-1, 1], ends), edges, [-np.inf, np.inf]))
