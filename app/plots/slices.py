"""The line or plane through the inputs that a plot shows."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from limen.wording import in_full
from limen_app.errors import InvalidError
from limen_app.plots.labels import distinct
from limen_app.plots.schemas import View
from limen_app.sample_sets import codec, points
from limen_core.arrays import Array
from limen_core.problem.space import Input, Space
from limen_core.slices import balance, grid, middle

_MOST_NAMED = 6


@dataclass(frozen=True)
class Slice:
    space: Space
    shown: list[int]  # the input across and, if there is another, the input up
    held: Array  # a value for every input

    @classmethod
    def of(cls, space: Space, view: View) -> Self:
        chosen = [None if name is None else _index(space, name) for name in (view.x, view.y)]
        if view.x is not None and view.x == view.y:
            raise InvalidError("x and y must be different inputs.")
        spare = (j for j in range(len(space.inputs)) if j not in (*chosen, space.fidelity))
        shown = [next(spare, None) if j is None else j for j in chosen]
        usual = codec.to_points(cls.tidy(space, [], middle(space)).held[None], space)[0]
        point = dict(zip(space.names, usual, strict=True)) | settings(space, view.at)
        held = points.to_x([point], space, lambda _: "at")
        points.check_predictable(held, space, lambda _: "at")
        if not space.at_last_level(held).all():
            raise InvalidError("at: a plot shows only the last level of fidelity.")
        return cls(space, [j for j in shown if j is not None], held[0])

    @classmethod
    def tidy(cls, space: Space, shown: list[int], held: Array) -> Self:
        return cls(space, sorted(shown), np.array(list(map(tidy, space.inputs, held.tolist()))))

    @property
    def inputs(self) -> list[Input]:
        return [self.space.inputs[j] for j in self.shown]

    @cached_property
    def balancing(self) -> list[int]:
        """The inputs that move with those shown, to keep an equality."""
        region = balance(self.space, self.shown) if self.shown else None
        return region.pivots if region else []

    @property
    def hidden(self) -> list[int]:
        """Those that are held."""
        return [j for j in range(len(self.held)) if j not in self.shown + self.balancing]

    @property
    def depth(self) -> list[int]:
        """The held inputs along which a run can lie off the slice. A fidelity is no distance."""
        return [j for j in self.hidden if j != self.space.fidelity]

    def along(self, j: int) -> "Slice":
        return Slice(self.space, [j], self.held)

    def grid(self, steps: int) -> tuple[list[Array], Array]:
        """The positions on each axis, and the points there, with the one across varying fastest."""
        positions: list[Array] = [
            (np.geomspace if item.logarithmic else np.linspace)(*extent(item), steps)
            for item in self.inputs
        ]
        return positions, grid(self.space, self.held, self.shown, steps)

    def nearness(self, x: Array) -> Array:
        """1 for a point on the slice, falling to 0 for one half a range away."""
        offsets = (self.space.to_box(x) - self.space.to_box(self.held[None]))[:, self.depth]
        distance = np.linalg.norm(offsets, axis=1) / np.sqrt(max(1, len(self.depth)))
        return np.asarray(np.clip(1 - 2 * distance, 0, 1))

    def caption(self, named: list[int] | None = None) -> str:
        """Says where the inputs that are not shown are held, or just the `named` ones."""
        centre, rest = self.tidy(self.space, [], middle(self.space)).held, ""
        shorten, named = named is None, self.hidden if named is None else named
        if shorten and len(named) > _MOST_NAMED:
            moved = [j for j in named if self.held[j] != centre[j]]
            named = moved[:_MOST_NAMED]
            rest = "the other inputs' middles" if named == moved else "so on"
        names = distinct(self.space.names, 28)
        parts = [f"{names[j]} = {_brief(self.space.inputs[j], float(self.held[j]))}" for j in named]
        settings = " and ".join(filter(None, [", ".join(parts), rest]))
        moving = ", ".join(names[j] for j in self.balancing)
        sentences = settings and f"At {settings}.", moving and f"The balance is in {moving}."
        return " ".join(filter(None, sentences))


def tidy(item: Input, value: float) -> float:
    """With no more digits than a thousandth of the range needs."""
    width = item.upper - item.lower
    digits = 2 - math.floor(math.log10(min(value, width) if item.logarithmic else width))
    return value if item.whole else min(max(round(value, digits) + 0.0, item.lower), item.upper)


def extent(item: Input) -> tuple[float, float]:
    """Each whole number takes up the half unit on either side."""
    margin = 0.5 if item.whole else 0.0
    return item.lower - margin, item.upper + margin


def settings(space: Space, texts: list[str]) -> dict[str, float | str]:
    """Values by name, from `NAME=VALUE`."""
    found = {}
    for text in texts:
        # Either side may hold an equals sign, so the longest name that fits is the one meant.
        fitting = [name for name in space.names if text.startswith(f"{name}=")]
        name = max(fitting, key=len, default=text.partition("=")[0])
        found[name] = points.from_text(text[len(name) + 1 :], space.inputs[_index(space, name)])
    return found


def _brief(item: Input, value: float) -> str:
    return str(codec.shown(item, value)) if item.whole else in_full(value)


def _index(space: Space, name: str) -> int:
    if name not in space.names:
        known = ", ".join(map(repr, space.names))
        raise InvalidError(f"There is no input {name[:200]!r}. The inputs are {known}.")
    return space.names.index(name)
