"""Ticks that fit the room that a plot has for them."""

from collections.abc import Sequence

from matplotlib import rcParams
from matplotlib.axis import Axis
from matplotlib.ticker import Locator

_DIGIT_WIDTH = 0.64  # of the font's size


class Uncrowded(Locator):
    """Every second or third of a horizontal axis's ticks, if their labels would otherwise touch."""

    def __init__(self, axis: Axis) -> None:
        self._axis, self._usual = axis, axis.get_major_locator()

    def __call__(self) -> Sequence[float]:
        lower, upper = sorted(self._axis.get_view_interval())
        slack = 1e-9 * (upper - lower)
        ticks = [tick for tick in self._usual() if lower - slack <= tick <= upper + slack]
        if len(ticks) < 2:
            return ticks
        longest = max(map(len, self._axis.get_major_formatter().format_ticks(ticks)))
        needed = (longest + 1) * _DIGIT_WIDTH * rcParams["font.size"] * self._axis.figure.dpi / 72
        places = self._axis.axes.get_xaxis_transform().transform([(tick, 0) for tick in ticks])
        gap = abs(places[1:, 0] - places[:-1, 0]).min()
        return ticks[:: int(needed // gap) + 1]
