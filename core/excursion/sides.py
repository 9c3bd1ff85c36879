"""Learns from which side each result is on, where the results' values would mislead.

A pass/fail output, a jump, or a floor at the threshold is no Gaussian process. A smooth function g
with g > 0 at the results that pass may still be one. Expectation propagation stands in for each
sign s with a noisy value of g, so that the posterior is again a Kriging. With N(μ, v) the belief
about g at a sample given all the others, z = s μ / √v and r = φ(z) / Φ(z), that stand-in has

    value = μ + s √v / (z + r),   variance = v / (r (z + r)) − v
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr

from core.arrays import Array
from core.excursion.feasibility import log_normal_density
from core.excursion.model import Gauge
from core.excursion.response import Response
from core.samples import Samples
from core.surrogates.kriging.hyperparameters import Hyperparameters
from core.surrogates.kriging.posterior import Kriging
from core.surrogates.kriging.tuning import cold_start, tune
from core.warps import Warp

_BLUR = 1e-5  # a variance added to g before its sign is taken, as a share of g's own
_LEAST_PRECISION = 1e-3
_SWEEPS, _DAMPING = 16, 0.5
_TUNINGS, _TUNING_SAMPLES = 2, 300
_WIDE_GAP = 0.2  # as a share of the values' range
_CLOSE = 1e-3  # as a share of it too: a result this near a threshold may well be in doubt
_MANY_TIES = 0.2  # as a share of the values
_MARGIN = 2.0  # in log likelihood, by which signs must beat values


@dataclass(frozen=True)
class SideKriging(Kriging):
    @cached_property
    def noise_variance(self) -> float:
        """A new result is not as vague as the stand-ins are on average."""
        return _BLUR


def judge_by_sides(samples: Samples, gauge: Gauge) -> Response | None:
    """The model of g, if values say nothing near a threshold, or it tells sides better."""
    signs = np.where(gauge.partition.holds(samples.values), 1.0, -1.0)
    if samples.noisy or not np.ptp(signs) or not _is_suspect(samples, gauge, signs):
        return None
    rows = np.union1d(samples.thinned_rows(_TUNING_SAMPLES), [signs.argmin(), signs.argmax()])
    prior = cold_start("matern52", samples.dimension)
    for _ in range(_TUNINGS):
        prior = tune(_propagate(samples.points[rows], signs[rows], prior)[0].samples, prior)[1]
    kriging, log_chances = _propagate(samples.points[rows], signs[rows], prior)

    flat_at_a_cut = np.isin(samples.plateaus, gauge.partition.cuts).any()
    if not flat_at_a_cut and len(np.unique(samples.values)) > 2:
        by_values = gauge.response.kriging
        errors, sd = by_values.leave_one_out()
        passing = np.exp(gauge.assess(by_values.samples.values - errors, sd).log)
        rival = np.log(np.where(signs > 0, passing, 1 - passing) + 1e-3)[rows]
        if np.logaddexp(log_chances, np.log(1e-3)).sum() < rival.sum() + _MARGIN:
            return None
    if len(rows) < len(samples):
        kriging, _ = _propagate(samples.points, signs, prior)
    return Response(kriging, Warp())


def _is_suspect(samples: Samples, gauge: Gauge, signs: Array) -> bool:
    """Whether the values tie, or leap over a threshold, or their model doubts its own results."""
    values = np.sort(samples.values)
    places = np.searchsorted(values, gauge.partition.cuts, side="right").clip(1, len(values) - 1)
    leap = (values[places] - values[places - 1]).max() / samples.span
    if leap > _WIDE_GAP or np.mean(np.diff(values) == 0) > _MANY_TIES:
        return True
    warped = gauge.response.kriging.samples
    clear = np.abs(warped.values - gauge.warped.cuts[:, None]).min(axis=0) > _CLOSE * warped.span
    doubts = np.abs(gauge.probability(samples.points) - (signs > 0))
    return bool((doubts[clear] > 0.25).sum() > 1)


def _propagate(points: Array, signs: Array, prior: Hyperparameters) -> tuple[SideKriging, Array]:
    """The posterior, and each sign's log chance given the others."""
    prior, ones = replace(prior, variance=1.0), np.ones(len(signs))
    precisions, pulls = ones, signs / 2  # the stand-ins' precisions, and those times their values
    for _ in range(_SWEEPS):
        stand_ins = Samples(points, pulls / precisions, ones, 0 * ones, 1 / precisions)
        errors, sd = (kriging := SideKriging.condition(stand_ins, prior)).leave_one_out()
        mean, variance = stand_ins.values - errors, np.maximum(sd**2 - stand_ins.noise, 0)
        spread = np.sqrt(variance + _BLUR)
        z = (signs * mean / spread).clip(-30, 30)
        ratio = np.exp(log_normal_density(z) - log_ndtr(z))
        shrink = ratio * (z + ratio) / spread**2
        new = np.maximum(shrink / (1 - variance * shrink), _LEAST_PRECISION)
        pulls = pulls + _DAMPING * (new * (mean + signs * spread / (z + ratio)) - pulls)
        precisions = precisions + _DAMPING * (new - precisions)
    return kriging, log_ndtr(z)
