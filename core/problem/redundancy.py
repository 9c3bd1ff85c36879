"""Whether one column of a table is a function of others, as a result is of the inputs."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import fdtrc

from limen_core.arrays import Array

_ROWS = 400  # enough to judge by, and quick on a table of millions
_EXPLAINED = 0.7  # adjusted R², beyond which inputs are seldom correlated
_SIGNIFICANCE = 0.003  # of each F test, so about 1% over the polynomials tried


def follows_from(y: Array, x: Array) -> bool:
    """Whether a low-order polynomial in `x` (n, d), or in its logarithms, explains `y` (n,).

    Rows that are not finite are left out. Too few rows show nothing, which gives False.
    """
    table = np.column_stack([y, x])
    table = table[np.isfinite(table).all(axis=1)]
    table = table[:: len(table) // _ROWS + 1]
    if len(table) < 5:
        return False
    logarithms = np.log(table, out=table.copy(), where=(table > 0).all(axis=0))
    return any(
        _explains(terms, scaled[:, 0])
        for scaled in map(_centred, (table, logarithms))
        for terms in _polynomials(scaled[:, 1:])
    )


def _centred(table: Array) -> Array:
    table = table / np.maximum(np.abs(table).max(axis=0), np.finfo(float).tiny)
    spread = np.ptp(table, axis=0)
    return np.asarray((table - table.mean(axis=0)) / np.where(spread > 0, spread, np.inf))


def _polynomials(x: Array) -> Iterator[Array]:
    n, d = x.shape
    yield x
    yield np.hstack([x, x**2])
    if d > 1 and d * (d + 3) / 2 < min(n, 100):
        products = [x[:, i] * x[:, j] for i, j in combinations(range(d), 2)]
        yield np.column_stack([x, x**2, *products])


def _explains(terms: Array, y: Array) -> bool:
    terms = terms - terms.mean(axis=0)
    coefficients, _, rank, _ = np.linalg.lstsq(terms, y)
    spare, total = len(y) - 1 - rank, y @ y
    if spare < 2 or not rank or not total:
        return False
    unexplained = max(np.sum((y - terms @ coefficients) ** 2) / total, 1e-30)
    ratio = (1 - unexplained) / rank / (unexplained / spare)
    adjusted = 1 - unexplained * (len(y) - 1) / spare
    return bool(adjusted > _EXPLAINED and fdtrc(rank, spare, ratio) < _SIGNIFICANCE)
