"""The values at which a page offers to hold each input."""

from dataclasses import dataclass

import numpy as np

from limen_app.plots.schemas import View
from limen_app.plots.slices import Slice, tidy
from limen_app.sample_sets import codec
from limen_core.problem.space import Input

_STOPS = 41


@dataclass(frozen=True)
class Slider:
    name: str
    stops: list[float | int | str]
    start: int  # an index among the stops
    middle: int  # likewise


def sliders(cut: Slice) -> list[Slider]:
    centre = Slice.of(cut.space, View())
    return list(map(_slider, cut.space.inputs, cut.held.tolist(), centre.held.tolist()))


def _slider(item: Input, start: float, middle: float) -> Slider:
    values = item.from_box(np.linspace(0, 1, len(item.categories) or _STOPS)).tolist()
    stops = sorted({start, middle, *(tidy(item, value) for value in values)})
    shown = [codec.shown(item, stop) for stop in stops]
    return Slider(item.name, shown, stops.index(start), stops.index(middle))
