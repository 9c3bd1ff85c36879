"""Which rows of a large set a study's exact Krigings are given.

A pilot Kriging of a few rows ranks the others. Most are chosen by where they lie and not by their
results, which leaves the posterior a valid one: it is only wider than every row would make it.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from limen_core.arrays import Array, Indices, Mask
from limen_core.constants import EXACT_SAMPLES, PLAUSIBLE_SDS
from limen_core.gp.recognition import BOTH_ENDS, observed
from limen_core.gp.selection import Effort, least_subset, select
from limen_core.gp.structures import usual_structures
from limen_core.gp.warped import WarpedKriging
from limen_core.problem.outputs import Output
from limen_core.problem.partition import Partition

# How many points are chosen for each reason. A point keeps all of its rows.
_SPREAD, _PILOT = 1000, 500  # at random, and those of them that the pilot sees
_LATEST = 400  # so that the study learns from its own runs
_SURPRISING = 200  # such as one failure in a region that looks safe
_EXTREME = 50  # at each end, of all results and again of those that meet every condition
_ALL = 2500  # the rest are those whose side of a threshold is most in doubt


def relevant_rows(
    points: Array, y: Array, outputs: Sequence[Output], partitions: Sequence[Partition]
) -> Mask:
    """Of the results y (rows, outputs), at points (rows, d) in the order of their arrival."""
    used = np.ones(y.shape, dtype=bool)
    if len(y) <= EXACT_SAMPLES:
        return used
    _, first, groups = np.unique(points, axis=0, return_index=True, return_inverse=True)
    # A point keeps its place in the lottery as rows arrive, so the answer does not jitter.
    lottery = np.random.default_rng(0).random(len(y))[first][groups]
    passing = np.all([part.holds(y[:, j]) for j, part in enumerate(partitions)], axis=0)
    for j, (output, partition) in enumerate(zip(outputs, partitions, strict=True)):
        known = ~np.isnan(y[:, j])
        if len(np.unique(own := groups[known])) <= EXACT_SAMPLES:
            continue
        values, seen = y[known, j], np.isin(own, _leading(own, lottery[known], _PILOT))
        doubts, surprises = _ranked(points[known], values, seen, output, partition.thresholds)
        ages = -np.arange(float(len(own)))
        reasons = [(lottery[known], _SPREAD), (ages, _LATEST), (surprises, _SURPRISING)]
        for sign, among in product(BOTH_ENDS, (True, passing[known])):
            reasons.append((np.where(among, sign * values, np.inf), _EXTREME))
        chosen = np.unique(np.concatenate([_leading(own, *reason) for reason in reasons]))
        doubts[np.isin(own, chosen)] = np.inf
        used[known, j] = np.isin(own, np.r_[chosen, _leading(own, doubts, _ALL - len(chosen))])
    return used


def _leading(groups: Indices, costs: Array, count: int) -> Indices:
    """The groups of the rows that cost least. An infinite cost rules a row out."""
    ordered = groups[np.argsort(costs, kind="stable")[: (costs < np.inf).sum()]]
    return ordered[np.sort(np.unique(ordered, return_index=True)[1])][:count]


def _ranked(
    points: Array, values: Array, seen: Mask, output: Output, thresholds: Array
) -> tuple[Array, Array]:
    """For each row, costs that are least where the pilot is in doubt, and where it is refuted."""
    unknown = np.full(seen.sum(), np.nan)
    samples = observed(points[seen], values[seen], unknown, output, thresholds, BOTH_ENDS)
    structures = list(usual_structures(samples.dimension).values())
    best = select(samples, structures, Effort(tuned_on=least_subset(samples), survivors=1))[0]
    pilot = WarpedKriging.condition(samples, best)
    warped, sd = pilot.latent.predict(points)
    gaps = np.abs(warped - pilot.latent_levels(thresholds)[:, None])
    mean, variance = pilot.result(warped, np.sqrt(sd**2 + pilot.latent.noise_variance))
    misses = np.abs(values - mean) / np.sqrt(variance)
    doubts = gaps.min(axis=0) / sd if len(thresholds) else -sd
    return doubts, np.where(misses > 1.5 * PLAUSIBLE_SDS, -misses, np.inf)
