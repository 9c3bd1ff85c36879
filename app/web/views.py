"""How a page views its data: the controls of a plot's slice, and a table's columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from limen_app.errors import InvalidError
from limen_app.plots.schemas import View
from limen_app.plots.slices import Slice
from limen_app.plots.sliders import Slider, sliders
from limen_app.sample_sets import codec
from limen_app.sample_sets.columns import InputColumn
from limen_app.web.place import Place
from limen_core.problem.space import Space

_IN_SIGHT = 6  # of a table's inputs, before it has to be scrolled


@dataclass(frozen=True)
class Controls:
    names: list[str]
    axes: list[str]
    sliders: list[Slider]


def controls(cut: Slice, first: Sequence[int] = ()) -> Controls:
    """The sliders of the `first` inputs lead, in that order."""
    found, names = sliders(cut), cut.space.names
    free = cut.space.free
    order = [j for j in dict.fromkeys([*first, *free]) if j in free]
    offered = [names[j] for j in sorted({*free, *cut.shown})]
    return Controls(offered, [names[j] for j in cut.shown], [found[j] for j in order])


def table_columns(inputs: list[InputColumn], outputs: list[str]) -> dict[str, InputColumn | None]:
    """By name, with None for an output. Results come last, unless that puts them out of sight."""
    x, y = {item.name: item for item in inputs}, dict.fromkeys(outputs)
    return {**x, **y} if len(x) <= _IN_SIGHT else {**y, **x}


def starting_point(space: Space) -> dict[str, Any]:
    """What a form for a point is first filled with."""
    (point,) = codec.to_points(Slice.of(space, View()).held[None], space)
    return dict(zip(space.names, point, strict=True))


def slice_or_default(choose: Callable[[View], Slice], place: Place) -> Slice:
    """An old address may name a slice that no longer exists."""
    try:
        return choose(place.view)
    except InvalidError:
        return choose(View())
