"""The values at which a page offers to hold each input."""

import math
from dataclasses import dataclass

import numpy as np

from app.plots.slices import middle
from app.sample_sets import codec
from core.problem.space import Input, Space

_STOPS = 41


@dataclass(frozen=True)
class Slider:
    name: str
    stops: list[float | int | str]
    start: int  # an index among the stops


def sliders(space: Space) -> list[Slider]:
    return list(map(_slider, space.inputs, middle(space)))


def _slider(item: Input, start: float) -> Slider:
    count = len(item.categories) or _STOPS
    values = np.unique(item.from_box(np.linspace(0, 1, count)))
    stops = [codec.shown(item, _tidy(item, value)) for value in values.tolist()]
    return Slider(item.name, stops, int(np.abs(values - start).argmin()))


def _tidy(item: Input, value: float) -> float:
    """With no more digits than tell the stops apart."""
    width = item.upper - item.lower
    digits = 2 - math.floor(math.log10(min(value, width) if item.logarithmic else width))
    return value if item.whole else min(max(round(value, digits), item.lower), item.upper)
