"""The part of the box that a space's constraints allow."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from limen_core.arrays import TINY, Array, Mask
from limen_core.problem.formula import Formula
from limen_core.problem.slab import Slab
from limen_core.problem.space import Input, Space

_ROUNDING = 1e-9  # of an input's range


class ConstraintError(ValueError):
    """Its message says why the constraints cannot be used."""


@dataclass(frozen=True)
class Region:
    """Each equality makes one input, its pivot, a linear function of the others.

    That map has a constant Jacobian, so a uniform law of the others is uniform on the surface. The
    tightest linear limits become slabs, which are drawn from directly. `holds` tests what is left.
    Arrays are x (m, inputs).
    """

    space: Space
    pivots: list[int]  # (k,)
    equalities: Array  # (k, inputs + 1), each (x, 1) · row = 0, with 1 for its own pivot alone
    slabs: list[Slab]  # on disjoint columns

    @classmethod
    def of(cls, space: Space, random: Mask) -> Self:
        """`random` marks the inputs whose law must stay as it is."""
        linear = [part for part in space.allowed if part.linear]
        if bent := next((p for p in space.allowed if p.is_equality and not p.linear), None):
            raise ConstraintError(f"{bent.text!r} is an equality, so it must be linear")
        pivots, equalities = _eliminate([p for p in linear if p.is_equality], space, random)
        # Each limit says that (x, 1) · row lies in a range, and mentions no pivot.
        limits = [(_row(part, space), -np.inf, 0.0) for part in linear if not part.is_equality]
        for j in pivots:
            item = space.inputs[j]
            limits.append((np.eye(len(random) + 1)[j], item.lower, item.upper))
        limits = [(row - row[pivots] @ equalities, low, high) for row, low, high in limits]
        return cls(space, pivots, equalities, _slabs(limits, space, random))

    def completed(self, x: Array) -> Array:
        """With each pivot set by its equality, even if that puts it past a bound."""
        x = x.copy()
        x[:, self.pivots] -= x @ self.equalities[:, :-1].T + self.equalities[:, -1]
        return x

    def holds(self, x: Array) -> Mask:
        """Whether completed points are allowed."""
        held = np.ones(len(x), dtype=bool)
        if self.pivots:
            misses = np.abs(self.space.clip(x) - x) > _ROUNDING * self.space.widths
            held &= ~misses[:, self.pivots].any(axis=1)
        for part in self.space.allowed:
            if not part.is_equality:
                held &= part(self.space.names, x) > 0
        return held


def _row(part: Formula, space: Space) -> Array:
    """Its coefficients and then its constant, which takes in the inputs that are held fixed."""
    assert part.linear
    row = [part.linear.coefficients.get(name, 0.0) for name in space.names] + [part.linear.constant]
    for j, item in enumerate(space.inputs):
        if item.fixed is not None:
            row[j], row[-1] = 0.0, row[-1] + row[j] * item.fixed
    if not np.abs(row).max() < 1 / TINY:
        raise ConstraintError(f"the numbers in {part.text!r} are too large")
    return np.array(row)


def _eliminate(parts: list[Formula], space: Space, random: Mask) -> tuple[list[int], Array]:
    """Gauss–Jordan elimination, with the least restricted input as each row's pivot."""
    pivots: list[int] = []
    rows, sizes = np.empty((0, len(random) + 1)), np.append(space.widths, 1)
    for part in parts:
        row = _row(part, space)
        negligible = _ROUNDING * (np.abs(row) * sizes).max()
        row = row - row[pivots] @ rows
        row[np.abs(row) * sizes <= negligible] = 0
        if not row[:-1].any():
            if row[-1]:
                raise ConstraintError(f"{part.text!r} cannot hold, given the rest")
            continue
        if not (able := [j for j in np.flatnonzero(row[:-1]).tolist() if not random[j]]):
            raise ConstraintError(
                f"{part.text!r} needs an input with no distribution, to take up the balance"
            )
        _, _, pivot = max((_freedom(space.inputs[j]), abs(row[j]) * sizes[j], j) for j in able)
        row /= row[pivot]
        rows = np.vstack([rows - np.outer(rows[:, pivot], row), row])
        pivots.append(pivot)
    return pivots, rows


def _freedom(item: Input) -> int:
    """2 for an input that is uniform on an interval."""
    return 0 if item.discrete else 1 if item.logarithmic else 2


def _slabs(limits: list[tuple[Array, float, float]], space: Space, random: Mask) -> list[Slab]:
    plain = ~random & [_freedom(item) == 2 for item in space.inputs]
    corner, found = np.array([item.lower for item in space.inputs] + [1.0]), []
    for row, lower, upper in limits:
        if row[:-1].any() and not row[:-1][~plain].any():
            found.append(
                Slab.of(row[:-1] * space.widths, lower - row @ corner, upper - row @ corner)
            )
    chosen: list[Slab] = []
    for slab in sorted(found, key=lambda slab: slab.share):
        if not any(np.isin(slab.columns, other.columns).any() for other in chosen):
            chosen.append(slab)
    return chosen
