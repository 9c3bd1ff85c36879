"""The measure of the set, how sure it is, and the sets that summarise the belief."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from core.arrays import Array, Mask
from core.excursion.event import CrashSide
from core.excursion.integration import Quadrature
from core.excursion.measure import Measure
from core.excursion.model import ExcursionModel, inside
from core.excursion.paths import PATHS, Paths
from core.excursion.sampling import mixture_for
from core.excursion.vorobev import vorobev_deviation, vorobev_level

_REPLICATES = 8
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


def estimate_set(
    model: ExcursionModel, measure: Measure, confidence: float, rng: np.random.Generator
) -> Estimate:
    rule = _quadrature(model, measure, rng)
    passing, crashing = model.chances(measure.features(rule.points))
    paths = Paths.draw(model, measure, rng)
    at_nodes = model.chances(paths.points)

    def quantile(crash_side: CrashSide, level: float) -> float:
        """The probability's integral, plus each path's departure from it and the rule's error."""
        side = model.event.crash_side if model.event.crash_side != "unknown" else crash_side
        terms = rule.weights * inside(side, passing, crashing)
        departures = inside(side, paths.passing, paths.crashing) - inside(side, *at_nodes)
        error = terms.reshape(_REPLICATES, -1).sum(axis=1).std(ddof=1) * np.sqrt(_REPLICATES)
        draws = departures @ paths.weights + error * rng.standard_t(_REPLICATES - 1, PATHS)
        return float(np.clip(terms.sum() + np.quantile(draws, level), 0, 1))

    def measure_of(values: Array | Mask) -> float:
        return min(1.0, float(rule.weights @ values))

    median = quantile("unknown", 0.5)
    probabilities = inside(model.event.crash_side, passing, crashing)
    level = vorobev_level(probabilities, rule.weights)
    safe = _conservative_level(model, paths, confidence)
    return Estimate(
        probability=median,
        lower=min(median, quantile("outside", 0.025)),
        upper=max(median, quantile("inside", 0.975)),
        unknown=measure_of(crashing),
        witnessed=any(gauge.crossed for gauge in model.gauges),
        vorobev=VorobevSet(
            level, measure_of(probabilities), vorobev_deviation(probabilities, rule.weights, level)
        ),
        conservative=ConservativeSet(
            confidence, safe, measure_of(model.assurance(passing, crashing) > safe)
        ),
    )


def _quadrature(model: ExcursionModel, measure: Measure, rng: np.random.Generator) -> Quadrature:
    """Independent replicates, one after another, whose spread gives the rule's error."""
    mixture = mixture_for(lambda z: model.possibility(measure.features(z)), measure.dimension, rng)
    samples = max(len(response.kriging.samples) for response in model.responses)
    count = int(np.clip(2 ** int(np.log2(_WORK / samples**2)), _FEWEST_POINTS, _MOST_POINTS))
    if len(mixture.shares) == 1:
        count = min(count, _MOST_POINTS // 2)
    rules = [mixture.draw(count, rng) for _ in range(_REPLICATES)]
    weights = np.concatenate([rule.weights for rule in rules]) / _REPLICATES
    return Quadrature(np.vstack([rule.points for rule in rules]), weights)


def _conservative_level(model: ExcursionModel, paths: Paths, confidence: float) -> float:
    """Azzimonti et al. (2021): the lowest level whose quantile set enough paths wholly contain."""
    assurance: Array = model.assurance(*model.chances(paths.points))
    outside = model.assurance(paths.passing, paths.crashing) == 0
    worst = np.where(outside, assurance, 0).max(axis=1)
    return float(np.clip(np.quantile(worst, confidence, method="higher"), confidence, 1 - 1e-15))
