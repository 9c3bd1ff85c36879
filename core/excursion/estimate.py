"""The measure of the set, how sure it is, and the sets that summarise the belief."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from core.arrays import Array, Mask
from core.excursion.event import CrashSide
from core.excursion.integration import Quadrature
from core.excursion.measure import Measure
from core.excursion.model import ExcursionModel, inside
from core.excursion.paths import Paths
from core.excursion.sampling import mixture_for
from core.excursion.vorobev import vorobev_deviation, vorobev_level

CONFIRMATIONS = 2  # further results that a precision must survive, before a study stops on it
_PATHS, _REPLICATES = 1000, 8
_MOST_POINTS, _FEWEST_POINTS = 8192, 1024  # in each replicate
_WORK = 2**27  # points times samples squared, between those bounds


@dataclass(frozen=True)
class VorobevSet:
    level: float
    measure: float
    deviation: float


@dataclass(frozen=True)
class ConservativeSet:
    """{p > level} lies wholly inside the true set with probability `confidence`."""

    confidence: float
    level: float
    measure: float


@dataclass(frozen=True)
class Estimate:
    probability: float  # the posterior median of the measure
    lower: float
    upper: float
    unknown: float  # the measure of where the simulator crashes
    vorobev: VorobevSet
    conservative: ConservativeSet
    witnessed: bool  # whether samples lie on both sides of a threshold

    @property
    def reliability_index(self) -> float | None:
        return float(-ndtri(self.probability)) if 0 < self.probability < 1 else None

    def is_within(self, precision: float) -> bool:
        """Relative to the rarer of the set and its complement."""
        rarer = min(self.probability, 1 - self.probability)
        return self.witnessed and 0 < (self.upper - self.lower) / 2 <= precision * rarer


@dataclass(frozen=True)
class _Belief:
    """One model's chances at the quadrature's points, and its joint draws of the set."""

    model: ExcursionModel
    rule: Quadrature
    chances: tuple[Array, Array]
    paths: Paths
    at_nodes: tuple[Array, Array]

    @classmethod
    def of(
        cls, model: ExcursionModel, measure: Measure, rule: Quadrature, count: int, rng: Generator
    ) -> Self:
        chances, paths = (
            model.chances(measure.features(rule.points)),
            Paths.draw(model, measure, count, rng),
        )
        return cls(model, rule, chances, paths, model.chances(paths.points))

    def measures(self, crash_side: CrashSide, rng: Generator) -> Array:
        """The probability's integral, plus each path's departure from it and the rule's error."""
        declared, paths = self.model.event.crash_side, self.paths
        side = crash_side if declared == "unknown" else declared
        terms = self.rule.weights * inside(side, *self.chances)
        departures = inside(side, paths.passing, paths.crashing) - inside(side, *self.at_nodes)
        error = terms.reshape(_REPLICATES, -1).sum(axis=1).std(ddof=1) * np.sqrt(_REPLICATES)
        noise = error * rng.standard_t(_REPLICATES - 1, len(departures))
        return np.asarray(np.clip(terms.sum() + departures @ paths.weights + noise, 0, 1))

    def misplaced_levels(self, judge: ExcursionModel) -> Array:
        """For each path, the most assurance that `judge` gives to a point outside its set."""
        assurance = judge.assurance(*judge.chances(self.paths.points))
        outside = judge.assurance(self.paths.passing, self.paths.crashing) == 0
        return np.asarray(np.where(outside, assurance, 0).max(axis=1))


def estimate_set(
    model: ExcursionModel,
    sceptic: ExcursionModel,
    share: float,
    measure: Measure,
    confidence: float,
    rng: Generator,
) -> Estimate:
    """The interval and the conservative set take a `share` of their paths from the `sceptic`."""
    rule, doubted = _quadrature(model, measure, rng), round(share * _PATHS)
    beliefs = [own := _Belief.of(model, measure, rule, _PATHS - doubted, rng)]
    if doubted:
        beliefs.append(_Belief.of(sceptic, measure, rule, doubted, rng))

    def quantile(crash_side: CrashSide, level: float) -> float:
        return float(np.quantile(np.hstack([b.measures(crash_side, rng) for b in beliefs]), level))

    def measure_of(values: Array | Mask) -> float:
        return min(1.0, float(rule.weights @ values))

    median = float(np.median(own.measures("unknown", rng)))
    probabilities = inside(model.event.crash_side, *own.chances)
    level = vorobev_level(probabilities, rule.weights)
    # Azzimonti et al. (2021): the lowest level whose quantile set enough paths wholly contain.
    worst = np.hstack([belief.misplaced_levels(model) for belief in beliefs])
    safe = float(np.clip(np.quantile(worst, confidence, method="higher"), confidence, 1 - 1e-15))
    return Estimate(
        probability=median,
        lower=min(median, quantile("outside", 0.025)),
        upper=max(median, quantile("inside", 0.975)),
        unknown=measure_of(own.chances[1]),
        witnessed=any(gauge.crossed for gauge in model.gauges),
        vorobev=VorobevSet(
            level, measure_of(probabilities), vorobev_deviation(probabilities, rule.weights, level)
        ),
        conservative=ConservativeSet(
            confidence, safe, measure_of(model.assurance(*own.chances) > safe)
        ),
    )


def _quadrature(model: ExcursionModel, measure: Measure, rng: Generator) -> Quadrature:
    """Independent replicates, one after another, whose spread gives the rule's error."""
    mixture = mixture_for(lambda z: model.possibility(measure.features(z)), measure.dimension, rng)
    samples = max(len(response.kriging.samples) for response in model.responses)
    count = int(np.clip(2 ** int(np.log2(_WORK / samples**2)), _FEWEST_POINTS, _MOST_POINTS))
    if len(mixture.shares) == 1:
        count = min(count, _MOST_POINTS // 2)
    rules = [mixture.draw(count, rng) for _ in range(_REPLICATES)]
    weights = np.concatenate([rule.weights for rule in rules]) / _REPLICATES
    return Quadrature(np.vstack([rule.points for rule in rules]), weights)
