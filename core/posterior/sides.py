"""Learns only from which side of the thresholds each result is on, where the values would mislead.

An output that jumps over a threshold is no Gaussian process. A smooth function g with g > 0 at the
results that pass may still be one: this is Gaussian process classification.
Source: Rasmussen and Williams (2006), section 3.6.
"""

import numpy as np

from limen_core.arrays import Array, Mask
from limen_core.constants import DECISIVE, RESOLUTION, SUBSET
from limen_core.gp.kriging import Kriging
from limen_core.gp.propagation import Propagation
from limen_core.gp.structures import Structure
from limen_core.gp.tuning import Candidate
from limen_core.posterior.excursion import Excursion
from limen_core.problem.outputs import Output
from limen_core.problem.samples import TIED_SHARE, Samples

_FLOOR = 1e-3  # of a sign's chance, so that no one sample decides


def signs_of(points: Array, positive: Mask) -> Samples:
    """Samples, in the order given, of a function of which only the sign is known."""
    ones = np.ones(len(points))
    exact = Samples(points, np.where(positive, ones, -ones), ones, 0 * ones, np.nan * ones)
    return exact.of_output(Output.two_valued(-1.0, 1.0))


def fit_sides(samples: Samples, by_values: Excursion) -> Kriging | None:
    """The posterior of g, if it tells the samples' sides better than their values do."""
    passing = by_values.partition.holds(samples.values)
    if samples.noisy or samples.output.is_two_valued or passing.all() or not passing.any():
        return None
    if not _values_may_mislead(samples, by_values):
        return None
    rows = np.union1d(samples.thinned_rows(SUBSET), [passing.argmin(), passing.argmax()])
    signs = signs_of(samples.points, passing)
    candidate = Candidate.start(Structure("matern52"), samples.dimension).tuned(signs.take(rows))
    found = Propagation.of(signs.take(rows), candidate.hyperparameters)

    inside = np.exp(by_values.coverage_given(*by_values.model.left_out).log)
    chances = np.array([np.exp(found.log_chances), np.where(passing, inside, 1 - inside)[rows]])
    of_signs, of_values = np.log((chances + _FLOOR) / (1 + _FLOOR)) @ _clear(by_values)[rows]
    # The values' score flatters, because their model was the best of many. But noise alone lets
    # the signs win narrowly now and then, and they know far less.
    flattery = 1 + by_values.model.parameter_count / len(samples)
    if of_signs <= of_values * flattery + DECISIVE / 2:
        return None
    return found.kriging if len(rows) == len(samples) else candidate.condition(signs)


def _values_may_mislead(samples: Samples, by_values: Excursion) -> bool:
    """Whether the values tie or leap over a threshold."""
    values, thresholds = np.sort(samples.values), by_values.partition.thresholds
    places = np.searchsorted(values, thresholds, side="right").clip(1, len(values) - 1)
    scaled = np.sort(samples.on_its_scale.values)
    leap = (scaled[places] - scaled[places - 1]).max() / np.ptp(scaled)
    return bool(max(leap, np.mean(np.diff(values) == 0)) > 2 * TIED_SHARE)


def _clear(by_values: Excursion) -> Mask:
    """The samples whose side a good model of the values has no excuse to miss."""
    latent, thresholds = by_values.kriging.samples, by_values.latent_partition.thresholds
    return np.asarray(np.abs(latent.values - thresholds[:, None]).min(0) > RESOLUTION * latent.span)
