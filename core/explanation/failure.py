"""Why an event happens: where, by which condition, and on account of which input.

Failure is whichever side of a study's set the goal describes. See `Complement` for the other.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from limen_core.arrays import TINY, Array, Mask
from limen_core.explanation.design_points import importance_factors
from limen_core.explanation.importance import importances
from limen_core.explanation.interval import Interval, shares_of
from limen_core.explanation.laws import InputLaw
from limen_core.explanation.regions import Regions
from limen_core.explanation.set_sample import SetSample
from limen_core.goals.complement import Complement
from limen_core.goals.level_set import LevelSet
from limen_core.posterior.study import Posterior
from limen_core.problem.history import History
from limen_core.problem.measure import Measure

_MOST_HALVED = 8  # inputs, since each takes an integration of its own


@dataclass(frozen=True)
class Region:
    """One way to fail."""

    x: Interval  # (inputs,), the most probable point
    reliability_index: Interval  # that point's distance from the origin, in z
    importance: Array  # (inputs,), FORM's factors there; 0 at the origin, or with constraints
    share: Interval  # of the probability
    runs: int  # whose results show that they are in it


@dataclass(frozen=True)
class LawEffect:
    """How the probability P moves with one input's law."""

    mean: float
    sd: float
    derivatives: Interval  # (2,), ∂P/∂mean and ∂P/∂sd
    elasticities: Interval  # (2,), those times sd / P
    halved: Interval | None  # P at half the sd


@dataclass(frozen=True)
class Failure:
    """Each interval holds the model's uncertainty and the integration's error."""

    regions: list[Region]  # the largest first
    elsewhere: Interval  # the share in no region, where the model only suspects failure
    conditions: Interval  # (conditions,), the share in which each is on the failing side
    crashes: Interval  # the share in which the simulator crashes
    importance: Interval  # (inputs,), which sums to 1
    laws: dict[int, LawEffect]  # by the input's column

    @classmethod
    def of(
        cls,
        goal: LevelSet,
        posterior: Posterior,
        history: History,
        measure: Measure,
        rng: Generator,
    ) -> Self | None:
        """None if the model gives no point even odds of failing."""
        random_set = goal.random_set(posterior)
        sample = SetSample.of(random_set, measure, history.x, rng)
        if not (likely := (sample.chances >= 0.5) & (sample.masses > 0)).any():
            return None

        def probability(z: Array) -> Array:
            return random_set.coverage(measure.points(z)).inside * measure.allows(z)

        found = Regions.find(probability, sample.z[likely], sample.masses[likely], rng)
        count = len(found.design_points)
        members = np.equal.outer(found.of(sample.z), range(count + 1))
        shares = shares_of(sample.integrals(members.astype(float)))
        witnesses = found.of(_failed(goal, history, measure))
        regions = [
            _region(sample, measure, z, members[:, r], shares[:, r], int((witnesses == r).sum()))
            for r, z in enumerate(found.design_points)
        ]
        causes = Interval.of_shares(_fractions(sample, _causes(goal, posterior, measure, sample)))
        return cls(
            sorted(regions, key=lambda region: -float(region.share.value)),
            Interval.of_shares(shares[:, count]),
            causes[:-1],
            causes[-1],
            importances(sample, measure, members, shares, rng),
            _law_effects(goal, posterior, history, measure, sample, rng),
        )


def _failed(goal: LevelSet, history: History, measure: Measure) -> Array:
    """The z of the runs that failed."""
    failed = goal.event.holds(history.y) != isinstance(goal, Complement)
    known = ~np.isnan(history.y[:, goal.outputs]).any(axis=1) & ~measure.space.excludes(history.x)
    return measure.to_normal(history.x[failed & known & measure.space.at_last_level(history.x)])


def _region(
    sample: SetSample, measure: Measure, z: Array, member: Mask, shares: Array, runs: int
) -> Region:
    """To first order, a draw turns the point as it moves the region's centroid, and moves it out
    as it moves the reliability index of the region's probability.
    """
    moments = sample.integrals(np.c_[np.ones(len(member)), sample.z] * member[:, None])
    sizes = moments[:, :1].clip(1e-16, 1 - 1e-16)
    centroids, indices, radius = moments[:, 1:] / sizes, -ndtri(sizes), np.linalg.norm(z)
    radii = (radius + indices - np.median(indices)).clip(min=0) * (radius > 0)
    turned = z + centroids - np.median(centroids, axis=0)
    drawn = radii * turned / (np.linalg.norm(turned, axis=1, keepdims=True) + TINY)
    return Region(
        Interval.of(measure.from_normal(drawn), measure.from_normal(z[None])[0]),
        Interval.of(radii[:, 0], np.asarray(radius)),
        importance_factors(z, measure) * (not measure.space.allowed),
        Interval.of_shares(shares),
        runs,
    )


def _causes(goal: LevelSet, posterior: Posterior, measure: Measure, sample: SetSample) -> Array:
    """Given failure at each z, the chance that each condition is on its failing side, and then the
    chance of a crash, (m, conditions + 1).
    """
    points, negated = measure.points(sample.z), isinstance(goal, Complement)
    coverage = goal.random_set(posterior).coverage(points)
    causes = np.empty((len(points), len(goal.event.conditions) + 1))
    for column, partition, output in zip(
        goal.outputs, goal.partitions, posterior.outputs, strict=True
    ):
        passing = np.exp(output.coverage(points).log)
        # Conditions on one output are told apart at the failing value nearest to the prediction.
        ends = np.r_[-np.inf, partition.thresholds, np.inf]
        mean = output.predict(points)[0][:, None]
        gaps = np.maximum(ends[:-1] - mean, mean - ends[1:])
        top = ends[1:][np.where(partition.passes != negated, gaps, np.inf).argmin(axis=1)]
        for index, condition in enumerate(goal.event.conditions):
            if condition.output == column:
                held = (condition.lower < top) & (top <= condition.upper)
                causes[:, index] = (1 - passing if negated else passing) * (held != negated)
    if coverage.crash_side != "unknown":
        causes[:, :-1] *= 1 - coverage.crashing[:, None]
    certain = replace(coverage, crashing=np.ones(len(points)))
    causes[:, -1] = coverage.crashing * certain.inside
    return np.asarray(causes / np.maximum(sample.chances, TINY)[:, None]).clip(0, 1)


def _fractions(sample: SetSample, values: Array) -> Array:
    """Draws of the mean over the set of functions that lie in [0, 1]."""
    return shares_of(np.dstack([sample.integrals(values), sample.integrals(1 - values)]))[..., 0]


def _law_effects(
    goal: LevelSet,
    posterior: Posterior,
    history: History,
    measure: Measure,
    sample: SetSample,
    rng: Generator,
) -> dict[int, LawEffect]:
    laws, totals = InputLaw.all_of(measure), sample.totals
    slopes = [sample.integrals(law.score_functions(sample.z, sample.masses)) for law in laws]
    elasticities = [
        Interval.of((law.sd * slope)[totals > 0] / totals[totals > 0, None])
        for law, slope in zip(laws, slopes, strict=True)
    ]
    strongest = np.argsort([-abs(each.value[1]) for each in elasticities])[:_MOST_HALVED]

    def halved(law: InputLaw) -> Interval:
        found = goal.estimate(posterior, history, law.with_spread(0.5), rng)
        return Interval(*np.array([found["probability"], found["lower"], found["upper"]]))

    return {
        law.index: LawEffect(
            law.mean,
            law.sd,
            Interval.of(slopes[k]),
            elasticities[k],
            halved(law) if k in strongest else None,
        )
        for k, law in enumerate(laws)
    }
