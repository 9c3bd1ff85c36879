"""The measure of a random set, its credible interval, and the sets that summarise it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri, softmax

from limen_core.arrays import Array, Mask
from limen_core.constants import NEGLIGIBLE_WEIGHT, NODES, POPULATION
from limen_core.goals.extrapolation import extrapolated_measure
from limen_core.goals.goal import Estimate
from limen_core.goals.random_set import Coverage, RandomSet
from limen_core.integration.importance import Proposal, proposal_for
from limen_core.integration.integrand import LogValues, Quadrature, affordable
from limen_core.integration.neighbourhoods import Neighbourhoods
from limen_core.integration.smc import importance_points
from limen_core.posterior.vorobev import vorobev_deviation, vorobev_level
from limen_core.problem.measure import Measure

_TAIL = 0.025
_SURE = 1 - _TAIL / 2
_DRAWS = 1000  # 25 of them lie past each end of the interval
_REPLICATES = 8  # of the quadrature, whose spread gives its error
_CAUTION = 3  # on the tail of Student's law, which widens the margin by a third
_CERTAIN = 1 - 1e-15


def estimate_set(
    random_set: RandomSet, measure: Measure, runs: Array, confidence: float, rng: Generator
) -> Estimate:
    """The `probability` of the points that are more likely inside than not, and more.

    lower, upper  a 95% interval for the true set's measure
    extrapolated  the measure of what lies beyond the `runs` x
    cut_off       the measure of what lies past the bounds, where no run can go
    unknown       the measure of where the simulator crashes, with its own interval
    vorobev       the quantile set that has the expected measure
    conservative  the largest quantile set that is wholly inside, with `confidence`

    A large quadrature measures the likelier points. Joint draws are too costly for that many, so
    each adds its departure from them, on a few nodes where draws disagree.
    Source of the conservative set: Azzimonti et al. (2021).
    """
    runs = runs[~measure.space.excludes(runs)]
    plain = random_set.coverage(measure.points(measure.draw(POPULATION // 2, rng)))
    common = int(plain.inside.mean() > 0.5)  # then it is the complement that needs the digits
    rarer = random_set.complement if common else random_set
    rule, nodes = (each(rarer, measure, runs, rng) for each in (quadrature, uncertain_nodes))
    points, node_points = measure.points(rule.points), measure.points(nodes.points)
    coverage, at_nodes = random_set.coverage(points), random_set.coverage(node_points)
    drawn = random_set.draw(node_points, _DRAWS, rng)

    def measure_of(values: Array | Mask) -> float:
        return float(np.clip(common + rule.weights @ (values - common), 0, 1))

    def interval(of: Callable[[Coverage], Array], offset: float) -> tuple[float, float]:
        terms = rule.weights * ((of(coverage) >= 0.5) - offset)
        error = terms.reshape(_REPLICATES, -1).sum(axis=1).std(ddof=1) * np.sqrt(_REPLICATES)
        error = np.hypot(error, terms.sum() * np.hypot(measure.share_error, random_set.unresolved))
        noise = error * rng.standard_t(_REPLICATES - 1, _DRAWS)
        departures = (of(drawn) - (of(at_nodes) >= 0.5)) @ nodes.weights
        ends = np.quantile(offset + terms.sum() + departures + noise, [_TAIL, 1 - _TAIL]).clip(0, 1)
        return float(ends[0]), float(ends[1])

    lower = interval(partial(Coverage.counting_crashes, side="outside"), common)[0]
    upper = interval(partial(Coverage.counting_crashes, side="inside"), common)[1]
    probability = measure_of(coverage.inside >= 0.5)
    expected = float(np.clip(measure_of(coverage.inside), lower, max(lower, upper)))
    seen = random_set.coverage(measure.space.to_points(runs)).inside >= 0.5
    if (seen != common).any() and probability == common:  # a region too small for the quadrature
        probability = expected
    if not random_set.crossed:  # the other side may lie in the largest gap between the runs
        gap = 2 / (len(runs) + 2)
        lower, upper = min(lower, probability - gap * common), max(upper, gap * (not common))
    beyond = measure.beyond(rule.points)
    counted = min(measure.cut_off, rule.weights @ (beyond & ((coverage.inside >= 0.5) != common)))
    doubts = (counted, measure.cut_off - counted)[:: -1 if common else 1]
    lower = max(0.0, min(lower, probability) - doubts[0])
    upper = min(1.0, max(upper, probability) + doubts[1])

    assurance = random_set.assurance(points, coverage) * ~beyond
    safe = _conservative_level(random_set, at_nodes, drawn, confidence)
    # Where vast doubts make the draws noisy, Markov's inequality still bounds what can be lost.
    lower = max(lower, measure_of(assurance > _SURE) / 2)
    if not lower and seen.any():
        lower = min(probability, _sure_measure(random_set, measure, runs[seen], rng) / 2)
    level = vorobev_level(abs(common - coverage.inside), rule.weights, abs(common - expected))
    level = min(safe, abs(common - level))
    crashes = rule.weights @ (coverage.crashing >= 0.5)
    crash_ends = interval(lambda each: each.crashing, 0)
    return {
        "probability": probability,
        "lower": float(lower),
        "upper": float(upper),
        "reliability_index": float(-ndtri(probability)) if 0 < probability < 1 else None,
        "extrapolated": extrapolated_measure(measure, runs, rng) if len(runs) else 1.0,
        "cut_off": measure.cut_off,
        "unknown": min(1.0, float(crashes)),
        "unknown_lower": min(float(crashes), crash_ends[0]),
        "unknown_upper": min(1.0, max(float(crashes), crash_ends[1])),
        "vorobev": {
            "level": level,
            "measure": max(lower, expected),
            "deviation": vorobev_deviation(coverage.inside, rule.weights, level),
        },
        "conservative": {
            "confidence": confidence,
            "level": safe,
            "measure": min(lower, measure_of(assurance > safe)),  # the quadrature may err upward
        },
    }


def quadrature(random_set: RandomSet, measure: Measure, runs: Array, rng: Generator) -> Quadrature:
    """Over the set and any crash region, as independent replicates one after another."""
    parts = [proposal_for(region, measure, runs, rng) for region in random_set.regions]
    proposal = Proposal.mixed(parts)
    samples = max(len(out.leader.samples) for out in random_set.posterior.outputs)
    count = affordable(samples**2)
    if all(len(part.shares) == 1 for part in parts):  # a set that is not rare needs fewer
        proposal, count = parts[0], min(count, 2 * POPULATION)
    rules = [proposal.draw(count, rng) for _ in range(_REPLICATES)]
    z, weights = np.vstack([r.points for r in rules]), np.concatenate([r.weights for r in rules])
    return Quadrature(z, weights * measure.density(z) / _REPLICATES)


def uncertain_nodes(
    random_set: RandomSet, measure: Measure, runs: Array, rng: Generator
) -> Quadrature:
    """A few, where joint draws disagree.

    A vague model would take them all from a sharp one, so each has its own. A place is then shared
    among the models by the balance heuristic (Veach and Guibas, 1995).
    """
    integrands = random_set.uncertainties
    count = NODES // 8 + 3 * NODES // 4 // len(integrands)
    rules = [importance_points(each, measure, runs, count, rng) for each in integrands]
    z, weights = np.vstack([r.points for r in rules]), np.array([r.weights for r in rules])
    logs = np.array([each(measure.points(z)).log for each in integrands])
    logs, own = logs.reshape(len(rules), len(rules), count), np.arange(len(rules))
    log_masses = np.logaddexp.reduce(logs[own, own] + np.log(weights + 1e-300), axis=1)
    shares = softmax(logs - log_masses[:, None, None], axis=0)[own, own]
    return Quadrature(z, (weights * shares).ravel())


def _sure_measure(random_set: RandomSet, measure: Measure, runs: Array, rng: Generator) -> float:
    """Of the points that are all but surely inside, however few, from the `runs` that are."""

    def sure(points: Array) -> LogValues:
        shortfall = (_SURE - random_set.coverage(points).surely_inside).clip(min=0)
        return LogValues(np.zeros(len(points)), shortfall)

    near = Neighbourhoods.around(runs, lambda z: sure(measure.points(z)), measure, rng)
    counted = (near.values.distance == 0) & measure.allows(near.points)
    return float(np.exp(near.log_weights(near.points))[counted].sum())


def _conservative_level(
    random_set: RandomSet, at_nodes: Coverage, drawn: Coverage, confidence: float
) -> float:
    """From the highest probability that each draw finds given to a node outside it.

    Half of the risk is held back for what lies between the nodes, and more beside jumps and kinks,
    whose surfaces the draws hold too still. Even the least likely model must vouch for each point.
    """
    worst = np.where(drawn.surely_inside == 0, at_nodes.surely_inside, 0).max(axis=1)
    doubt = 1 - float(np.quantile(worst, (1 + confidence) / 2))
    outputs = random_set.posterior.outputs
    least = min(float(output.weights.min()) for output in outputs)
    if any(output.leader.hyperparameters.changes for output in outputs):
        doubt, least = doubt / _CAUTION, NEGLIGIBLE_WEIGHT
    return min(1 - min(doubt, (1 - confidence) * least), _CERTAIN)
