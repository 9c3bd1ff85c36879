"""A few coordinates that stand, in a model, for a record of many values."""

import numpy as np
from scipy.linalg import eigh

from limen_core.arrays import Array

_COMPONENTS = 6  # at most. Each is one more input, which runs must pay for.
_ENOUGH = 0.99  # of the records' variance


def coordinates_of(records: Array) -> tuple[Array, float]:
    """For records (r, length): coordinates (r, k) in [0, 1], and the share of variance they keep.

    They are the first principal components. Those miss a gust or a ripple that comes at a different
    time in each record, so where they leave much, each record's spread and extremes join them.
    Source: El Amri et al. (2020).
    """
    centred = records - records.mean(axis=0)
    centred /= np.abs(centred).max()
    gram, count = centred @ centred.T, len(records)
    variances, vectors = eigh(gram, subset_by_index=(max(0, count - _COMPONENTS), count - 1))
    shares = np.cumsum(variances[::-1]) / gram.trace()
    kept = min(int(np.searchsorted(shares, _ENOUGH)) + 1, len(shares))
    columns, explained = list(vectors.T[::-1][:kept]), float(shares[kept - 1])
    if records.shape[1] <= _COMPONENTS:  # which may each have a unit of its own
        columns, explained = list(records.T), 1.0
    elif explained < _ENOUGH:
        # Noise has principal components too, each with about the same small share.
        floor = 3 * (1 - explained) / max(1, min(records.shape) - kept)
        columns = columns[: max(1, int(np.sum(variances > floor * gram.trace())))]
        explained = float(shares[len(columns) - 1])
        columns += [records.std(axis=1), records.min(axis=1), records.max(axis=1)]
    varying = [c for c in columns if np.ptp(c) > 1e-9 * np.abs(c).max()]
    return np.transpose([(c - c.min()) / np.ptp(c) for c in varying]), min(explained, 1.0)
