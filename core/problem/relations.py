"""Finds exact linear relations among the rows of a table, such as parts that sum to 1."""

import numpy as np
from scipy import linalg, stats

from limen_core.arrays import Array
from limen_core.problem.formula import written
from limen_core.problem.space import Space

# The range of a relation's misses, as a share of its terms' spread. A table's rounding gives that.
_EXACT = 0.07
# Points beyond those that any plane would pass through. Each fits by chance once in some tens.
_SPARE_POINTS = 4
_MOST_POINTS = 5000


def linear_relations(space: Space, x: Array) -> list[str]:
    """As formulas, those that x (n, inputs) obeys and that `space` does not already declare.

    An input that never varies is in none: it may be free, and only not yet explored.
    """
    x = np.unique(x[:: len(x) // _MOST_POINTS + 1], axis=0)
    columns = [j for j, item in enumerate(space.inputs) if not item.categories]
    columns = [j for j in columns if len(x) and np.ptp(x[:, j])]
    names, basis, found = [space.names[j] for j in columns], list[int](), []
    x = x[:, columns]
    known = [
        [part.linear.coefficients.get(name, 0) for name in names]
        for part in space.allowed
        if part.is_equality and part.linear
    ]
    for j in range(len(columns)):
        if not _explains(x[:, basis], x[:, j]):
            basis.append(j)
            continue
        used = basis
        for k in basis:
            if _explains(x[:, (fewer := [i for i in used if i != k])], x[:, j]):
                used = fewer
        row = np.zeros(len(columns))
        row[[*used, j]], constant = _simplest(x[:, used], x[:, j])
        if _is_new(row * x.std(axis=0), np.reshape(known, (-1, len(names))) * x.std(axis=0)):
            found.append(_as_text(names, row, constant))
    return found


def _fit(others: Array, own: Array) -> Array:
    """The coefficients a, ending in 1, that make a · (others, own) most nearly constant."""
    spreads = others.std(axis=0)
    slopes = linalg.lstsq((others - others.mean(axis=0)) / spreads, own - own.mean())[0]
    return np.append(-slopes / spreads, 1)


def _explains(others: Array, own: Array) -> bool:
    terms = np.column_stack([others, own])
    if not others.size or len(np.unique(terms, axis=0)) < terms.shape[1] + _SPARE_POINTS:
        return False
    terms = terms * _fit(others, own)
    # Seen from a few far points all the rest are on a line, so the spread is a median's.
    spread = np.linalg.norm([stats.median_abs_deviation(np.unique(term)) for term in terms.T])
    # A narrow input is no function of wide ones just because its range is within their rounding.
    return bool(np.ptp(terms.sum(axis=1)) <= min(_EXACT * spread, np.ptp(own) / 4))


def _simplest(others: Array, own: Array) -> tuple[Array, float]:
    """The coefficients and the constant, with as few digits as fit about as well as any."""
    terms, fitted = np.column_stack([others, own]), _fit(others, own)
    slack = 3 * (terms @ fitted).std() + 1e-12 * np.abs(terms * fitted).max()
    for digits in range(1, 16):
        for leading in fitted[::-1]:
            row = np.array([float(f"{a:.{digits}g}") for a in fitted / leading])
            mean = float((terms @ row).mean())
            for constant in (0.0, *(float(f"{mean:.{more}g}") for more in range(1, 16))):
                if np.sqrt(np.mean((terms @ row - constant) ** 2)) * abs(leading) <= slack:
                    return row, constant
    return fitted, float((terms @ fitted).mean())


def _is_new(row: Array, known: Array) -> bool:
    left = row - known.T @ linalg.lstsq(known.T, row)[0] if len(known) else row
    return bool(np.linalg.norm(left) > _EXACT * np.linalg.norm(row))


def _as_text(names: list[str], row: Array, constant: float) -> str:
    sign = np.sign(row[np.flatnonzero(row)[0]])
    terms = [
        f"{'+' if a > 0 else '-'} {'' if abs(a) == 1 else f'{abs(a):.15g} * '}{written(name)}"
        for name, a in zip(names, sign * row, strict=True)
        if a
    ]
    return f"{' '.join(terms)[2:]} == {sign * constant + 0.0:.15g}"
