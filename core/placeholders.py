"""Results such as 1e30 or −999, by which a simulator says "far out" or "did not converge".

Such a value would set the model's scale, and flatten every other result. Only its side matters to a
study, so it is drawn in to just past the other results and the thresholds.
"""

import re
from dataclasses import replace

import numpy as np

from core.arrays import Array
from core.samples import Samples

_FAR, _MARGIN = 2.0, 0.1  # as shares of the other values' range
_FEWEST_OTHERS, _MOST_KINDS = 3, 2
_ROUND = re.compile(r"1e|9\.9+e")


def tamed(samples: Samples, cuts: Array, ends: tuple[int, ...] = (-1, 1)) -> Samples:
    """`ends` has −1 if low values may be placeholders, and 1 if high ones may."""
    values = samples.values
    suspects = [value for end in ends for value in _suspects(values, end)]
    others = np.setdiff1d(values, suspects)
    if len(others) < _FEWEST_OTHERS:
        return samples
    lowest, highest = np.r_[others, cuts].min(), np.r_[others, cuts].max()
    span = highest - lowest
    far = (values < lowest - _FAR * span) | (values > highest + _FAR * span)
    drawn_in = values.clip(lowest - _MARGIN * span, highest + _MARGIN * span)
    return replace(samples, values=np.where(far, drawn_in, values))


def _suspects(values: Array, end: int) -> list[float]:
    """The outermost values, while they repeat or are written as 1 or as nines."""
    distinct, counts = np.unique(values, return_counts=True)
    found: list[float] = []
    for value, count in zip(distinct[::-end], counts[::-end], strict=True):
        if len(found) == _MOST_KINDS or not (count > 1 or _is_round(value)):
            break
        found.append(value)
    return found


def _is_round(value: float) -> bool:
    return bool(_ROUND.match(np.format_float_scientific(abs(value), trim="-")))
