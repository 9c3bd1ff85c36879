"""What a study believes: a Gaussian process for each watched output, and one for crashes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr

from core.arrays import Array
from core.designs import sobol
from core.excursion.crashes import CrashRegion
from core.excursion.event import CrashSide, Event, Partition
from core.excursion.integration import Reading, distance_past
from core.excursion.response import Response
from core.normal import Z95

_TIE = 1e-8  # as a share of the values' range
_POSITIVE = Partition(np.zeros(1), np.array([False, True]))


@dataclass(frozen=True)
class Gauge:
    """One output's chance of passing its conditions."""

    response: Response
    partition: Partition  # in the output's own unit

    @cached_property
    def warped(self) -> Partition:
        kriging, cuts = self.response.kriging, self.response.warp.forward(self.partition.cuts)
        if not kriging.samples.noisy:
            # A result at a threshold has a side, and the model's jitter must not say otherwise.
            span, gaps = kriging.samples.span, kriging.samples.values - cuts[:, None]
            nearest = np.take_along_axis(gaps, np.abs(gaps).argmin(axis=1)[:, None], 1)[:, 0]
            away = np.where(nearest > 0, -1, 1) * (np.abs(nearest) < _TIE * span)
            clearance = min(4 * kriging.noise_variance**0.5, 1e-3 * span)
            cuts = cuts + away * np.maximum(clearance, self._rounding(away) if away.any() else 0)
        return Partition(cuts, self.partition.passes)

    def _rounding(self, away: Array) -> Array:
        """Where results are rounded to a threshold, its boundary lies half a step further on.

        Exact results come in steps too if the points do, or if the model predicts them far closer.
        """
        kriging, warp, cuts = self.response.kriging, self.response.warp, self.partition.cuts
        steps = np.diff(warp.inverse(np.unique(kriging.samples.values)))
        if kriging.samples.on_a_grid or not len(steps):
            return np.zeros(len(cuts))
        halfway = warp.forward(cuts + away * steps.min() / 2)
        error = np.median(np.abs(kriging.leave_one_out_errors()))
        return np.asarray(np.abs(halfway - warp.forward(cuts)).clip(max=8 * error))

    @cached_property
    def crossed(self) -> bool:
        values = self.response.kriging.samples.values
        return bool(np.ptp(np.searchsorted(self.warped.cuts, values)))

    @cached_property
    def doubt(self) -> float:
        """The factor on σ while no threshold lies between any two of the n samples.

        By Laplace's rule of succession the other side may still hold 1/(n + 2) of the box, so σ
        grows until the 95% bounds allow that.
        """
        if self.crossed:
            return 1.0
        kriging = self.response.kriging
        mean, sd = kriging.predict(sobol(2048, kriging.samples.dimension, np.random.default_rng(0)))
        distances = np.abs(mean - self.warped.cuts[:, None]).min(axis=0) / sd
        return max(1.0, float(np.quantile(distances, 1 / (len(kriging.samples) + 2))) / Z95)

    def read(self, points: Array) -> Reading:
        return self.assess(*self.response.kriging.predict(points))

    def assess(self, mean: Array, sd: Array) -> Reading:
        """The distance from passing, and the log of its probability."""
        kriging, passes = self.response.kriging, self.partition.passes
        edges = np.concatenate([[-np.inf], self.warped.cuts, [np.inf]])[:, None]
        lower, upper = (
            (edges[:-1][passes] - mean) / self.doubt,
            (edges[1:][passes] - mean) / self.doubt,
        )
        # Each segment from its nearer tail, so that a small probability keeps its digits.
        near, far = log_ndtr(np.where(lower > 0, [-lower, -upper], [upper, lower]) / sd)
        segments = near + np.log1p(-np.exp(far - near).clip(max=1 - 1e-16))
        gap = np.maximum(lower, -upper).min(axis=0, initial=1e150)
        log = np.logaddexp.reduce(segments, axis=0, initial=-1e150).clip(max=0)
        return Reading(distance_past(gap, sd, kriging.samples.span), log)

    def probability(self, points: Array) -> Array:
        return np.exp(self.read(points).log)


@dataclass(frozen=True)
class ExcursionModel:
    event: Event
    responses: list[Response]  # one for each of the event's outputs
    sides: list[Response | None]  # where given, it decides in that output's place, by its sign
    crashes: CrashRegion | None = None

    @cached_property
    def gauges(self) -> list[Gauge]:
        parts = zip(self.responses, self.sides, self.event.partitions, strict=True)
        return [Gauge(side, _POSITIVE) if side else Gauge(own, cuts) for own, side, cuts in parts]

    def chances(self, points: Array) -> tuple[Array, Array]:
        """That the outputs pass, and that the point is where the simulator crashes."""
        passing = self.event.combine([gauge.probability(points) for gauge in self.gauges])
        return passing, ndtr(self.crashes.scores(points)) if self.crashes else np.zeros(len(points))

    def probability(self, points: Array) -> Array:
        """Of being inside the set."""
        return inside(self.event.crash_side, *self.chances(points))

    def classify(self, points: Array) -> tuple[Array, Array, Array]:
        """The probability of being inside, its `assurance`, and that of a crash."""
        chances = self.chances(points)
        return inside(self.event.crash_side, *chances), self.assurance(*chances), chances[1]

    def describe(self, points: Array) -> list[tuple[Array, Array]]:
        pairs = zip(self.responses, self.gauges, strict=True)
        return [response.describe(points, gauge.doubt) for response, gauge in pairs]

    def possibility(self, points: Array) -> Reading:
        """An integrand close to the highest chance of being inside that crashes allow."""
        distances, logs = zip(*(gauge.read(points) for gauge in self.gauges), strict=True)
        if self.event.needs_all:
            distances, logs = (np.sum(distances, axis=0),), (np.sum(logs, axis=0),)
        if self.crashes and self.event.crash_side != "outside":
            scores = self.crashes.scores(points)
            distances += (distance_past(-scores, np.ones(1), 1),)
            logs += (log_ndtr(scores),)
        return Reading(np.min(distances, axis=0), np.max(logs, axis=0))

    def assurance(self, passing: Array, crashing: Array) -> Array:
        """The probability of being inside, with no credit for crashes of unknown side."""
        return inside(
            "inside" if self.event.crash_side == "inside" else "outside", passing, crashing
        )


def inside(crash_side: CrashSide, passing: Array, crashing: Array) -> Array:
    """Where crashes belong to neither side, the outputs' extrapolation decides."""
    if crash_side == "unknown":
        return passing
    return passing * (1 - crashing) + crashing * (crash_side == "inside")
