"""The measure of a random set, its credible interval, and the sets that summarise it."""

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from core.arrays import Array, Mask
from core.constants import NODES, POPULATION
from core.goals.goal import Estimate
from core.goals.random_set import CrashSide, RandomSet
from core.integration.importance import proposal_for
from core.integration.integrand import Quadrature, affordable
from core.integration.smc import importance_points
from core.posterior.vorobev import vorobev_deviation, vorobev_level
from core.problem.measure import Measure

_DRAWS = 1000  # 25 of them lie past each end of the interval
_REPLICATES = 8  # of the quadrature, whose spread gives its error


def estimate_set(
    random_set: RandomSet, measure: Measure, confidence: float, rng: Generator
) -> Estimate:
    """The measure's posterior median `probability`, with `lower` and `upper` for 95%, and more.

    unknown       the measure of where the simulator crashes
    vorobev       the quantile set that has the expected measure
    conservative  the largest quantile set that is wholly inside, with `confidence`

    A large quadrature integrates the probability of being inside. Joint draws are too costly for
    that many points, so each adds its departure from that probability, on a few nodes where draws
    disagree. Source of the conservative set: Azzimonti et al. (2021).
    """
    rule = quadrature(random_set, measure, rng)
    coverage = random_set.coverage(measure.points(rule.points))
    nodes = uncertain_nodes(random_set, measure, rng)
    points = measure.points(nodes.points)
    at_nodes, drawn = random_set.coverage(points), random_set.draw(points, _DRAWS, rng)

    def quantile(level: float, crashes: CrashSide) -> float:
        terms = rule.weights * coverage.counting_crashes(crashes)
        departures = drawn.counting_crashes(crashes) - at_nodes.counting_crashes(crashes)
        error = terms.reshape(_REPLICATES, -1).sum(axis=1).std(ddof=1) * np.sqrt(_REPLICATES)
        noise = error * rng.standard_t(_REPLICATES - 1, _DRAWS)
        measures = terms.sum() + departures @ nodes.weights + noise
        return float(np.quantile(measures, level).clip(0, 1))

    def measure_of(values: Array | Mask) -> float:
        return min(1.0, float(rule.weights @ values))

    median, level = quantile(0.5, "unknown"), vorobev_level(coverage.inside, rule.weights)
    # For each draw, the highest probability that is given to a node outside it. Half of the risk
    # is held back for what lies between the nodes.
    worst = np.where(drawn.surely_inside == 0, at_nodes.surely_inside, 0).max(axis=1)
    safe = float(np.quantile(worst, (1 + confidence) / 2).clip(confidence, 1 - 1e-15))
    return {
        "probability": median,
        "lower": min(median, quantile(0.025, "outside")),
        "upper": max(median, quantile(0.975, "inside")),
        "reliability_index": float(-ndtri(median)) if 0 < median < 1 else None,
        "unknown": measure_of(coverage.crashing),
        "vorobev": {
            "level": level,
            "measure": measure_of(coverage.inside),
            "deviation": vorobev_deviation(coverage.inside, rule.weights, level),
        },
        "conservative": {
            "confidence": confidence,
            "level": safe,
            "measure": measure_of(coverage.surely_inside > safe),
        },
    }


def quadrature(random_set: RandomSet, measure: Measure, rng: Generator) -> Quadrature:
    """Independent replicates, one after another."""
    proposal = proposal_for(
        lambda z: random_set.possibly_inside(measure.points(z)), measure.dimension, rng
    )
    samples = max(len(out.leader.samples) for out in random_set.posterior.outputs)
    count = affordable(samples**2)
    if len(proposal.shares) == 1:  # a set that is not rare needs fewer
        count = min(count, 2 * POPULATION)
    rules = [proposal.draw(count, rng) for _ in range(_REPLICATES)]
    weights = np.concatenate([rule.weights for rule in rules]) / _REPLICATES
    return Quadrature(np.vstack([rule.points for rule in rules]), weights)


def uncertain_nodes(random_set: RandomSet, measure: Measure, rng: Generator) -> Quadrature:
    """A few, where joint draws disagree."""
    return importance_points(
        lambda z: random_set.possibly_misclassified(measure.points(z)),
        measure.dimension,
        NODES,
        rng,
        2 * POPULATION,
    )
