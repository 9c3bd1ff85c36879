"""Where one output decides an event: the others all pass if all must, or fail if any will do."""

from collections.abc import Sequence
from functools import reduce
from operator import mul

from limen_core.arrays import Array
from limen_core.integration.integrand import LogValues, everywhere
from limen_core.posterior.output import OutputPosterior


class Relevance:
    """The chance of that, at points (m, d).

    Every output asks about the same points in turn, so the latest answers are kept. The work then
    grows with the number of outputs, and not with its square.
    """

    def __init__(self, outputs: Sequence[OutputPosterior], needs_all: bool) -> None:
        self._outputs, self._needs_all = outputs, needs_all
        self._points: Array | None = None
        self._chances: dict[int, LogValues] = {}

    def of(self, own: int, points: Array) -> LogValues:
        if points is not self._points:
            self._points, self._chances = points, {}
        others = [j for j in range(len(self._outputs)) if j != own]
        for j in set(others) - set(self._chances):
            self._chances[j] = self._outputs[j].coverage(points, self._needs_all)
        return reduce(mul, map(self._chances.__getitem__, others), everywhere(points))
