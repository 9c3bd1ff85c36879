"""Results such as 1e30 or −999, by which a simulator says "far out" or "did not converge".

Such a value would set a model's scale, and flatten every other result. It is known by where it
lies, and never by its digits.
"""

import numpy as np

from limen_core.arrays import Array, Mask
from limen_core.problem.samples import FEWEST_SAMPLES

_MOST_CODES = 3  # distinct ones, in one output


def find_placeholders(x: Array, values: Array, thresholds: Array) -> Mask:
    """Which of the values (rows,) lie far from the others, and from the thresholds.

    The ordinary values grow outwards from the median, until the next one leaves too wide a gap.
    """
    results = np.unique(np.c_[values, x][~np.isnan(values)], axis=0)[:, 0]
    distinct, counts = np.unique(results, return_counts=True)
    if len(distinct) <= FEWEST_SAMPLES:
        return np.zeros(len(values), dtype=bool)
    median = distinct[len(distinct) // 2]
    order = np.argsort(distances := np.abs(distinct - median))
    ordered, repeats = distinct[order], counts[order] > 1
    # Of the values so far, and then of the thresholds too.
    lowest, highest = np.minimum.accumulate(ordered)[:-1], np.maximum.accumulate(ordered)[:-1]
    low = np.minimum(lowest, thresholds.min(initial=np.inf))
    high = np.maximum(highest, thresholds.max(initial=-np.inf))
    gaps = np.maximum(low - ordered[1:], ordered[1:] - high).clip(min=0)
    # A heavy tail leaves gaps too, the wider the further it reaches on that side. But where no
    # other value ties, one that does is a constant in the simulator's code.
    deviation = distances[order[(len(order) - 1) // 2]]
    reach = np.where(ordered[1:] > median, highest - median, median - lowest).clip(min=deviation)
    tail = 2 + reach / deviation
    tail[(repeats & (np.cumsum(repeats) == 1))[1:]] = 1
    far = (gaps > 2 * (high - low)) & (np.sqrt(gaps) > tail * np.sqrt(2 * reach))
    far[: max(FEWEST_SAMPLES - 1, len(far) - _MOST_CODES, (len(order) - 1) // 2)] = False
    if not far.any():
        return np.zeros(len(values), dtype=bool)
    return np.asarray((values < low[far.argmax()]) | (values > high[far.argmax()]))
