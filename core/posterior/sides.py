"""Learns from which side of the thresholds each result is on, where the values would mislead.

A pass/fail output, a jump, or a floor at the threshold is no Gaussian process. A smooth function g
with g > 0 at the results that pass may still be one: this is Gaussian process classification.
Expectation propagation replaces each sign s by a site, a noisy value of g, so that the posterior is
again a Kriging. With the cavity N(μ, v), which is the posterior at a sample given all the others,
z = s μ / √v and r = φ(z) / Φ(z), the site has

    value = μ + s √v / (z + r),   variance = v / (r (z + r)) − v

Source: Rasmussen and Williams (2006), section 3.6.
"""

from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr

from core.arrays import Array, Mask
from core.constants import RESOLUTION, SUBSET
from core.gp.hyperparameters import Hyperparameters
from core.gp.kriging import Kriging
from core.gp.structures import Structure
from core.gp.tuning import Candidate
from core.normal import log_phi
from core.posterior.excursion import Excursion
from core.problem.samples import TIED_SHARE, Samples

_SIGN_NOISE = 1e-5  # a variance added to g before its sign is taken, as a share of g's own
_SWEEPS = 16  # each goes half way to the new sites
_FLOOR = 1e-3  # of a site's precision and a sign's chance, so that no one sample decides


def fit_sides(samples: Samples, by_values: Excursion) -> Kriging | None:
    """The posterior of g, if values say nothing near a threshold, or it tells sides better."""
    signs = np.where(by_values.partition.holds(samples.values), 1.0, -1.0)
    if samples.noisy or not np.ptp(signs) or not _values_may_mislead(samples, by_values, signs):
        return None
    rows = np.union1d(samples.thinned_rows(SUBSET), [signs.argmin(), signs.argmax()])
    candidate = Candidate.start(Structure("matern52"), samples.dimension)
    for _ in range(2):  # the sites and the hyperparameters, in turn
        sites = _propagate(samples.points[rows], signs[rows], candidate.hyperparameters)[0].samples
        candidate = candidate.tuned(sites)
    kriging, chances = _propagate(samples.points[rows], signs[rows], candidate.hyperparameters)

    flat_at_a_threshold = np.isin(samples.plateaus, by_values.partition.thresholds).any()
    if not flat_at_a_threshold and len(np.unique(samples.values)) > 2:
        latent, (errors, sd) = by_values.kriging.samples, by_values.kriging.leave_one_out
        passing = np.exp(by_values.coverage_given(latent.values - errors, sd).log)
        rival, judged = np.where(signs > 0, passing, 1 - passing)[rows], _clear(by_values)[rows]
        of_signs, of_values = np.log((np.array([chances, rival]) + _FLOOR) / (1 + _FLOOR)) @ judged
        # The values' score flatters, because their model was the best of many.
        if of_signs <= of_values * (1 + by_values.model.parameter_count / len(samples)):
            return None
    if len(rows) < len(samples):
        kriging, _ = _propagate(samples.points, signs, candidate.hyperparameters)
    return kriging


def _values_may_mislead(samples: Samples, by_values: Excursion, signs: Array) -> bool:
    """Whether the values tie, or leap over a threshold, or their model misplaces its own rows."""
    values, thresholds = np.sort(samples.values), by_values.partition.thresholds
    places = np.searchsorted(values, thresholds, side="right").clip(1, len(values) - 1)
    leap = (values[places] - values[places - 1]).max() / samples.span
    if max(leap, np.mean(np.diff(values) == 0)) > 2 * TIED_SHARE:
        return True
    misplaced = np.abs(np.exp(by_values.coverage(samples.points).log) - (signs > 0))
    return bool((misplaced[_clear(by_values)] > 0.25).sum() > 1)


def _clear(by_values: Excursion) -> Mask:
    """The samples whose side a good model of the values has no excuse to miss."""
    latent, thresholds = by_values.kriging.samples, by_values.latent_partition.thresholds
    return np.asarray(np.abs(latent.values - thresholds[:, None]).min(0) > RESOLUTION * latent.span)


def _propagate(points: Array, signs: Array, prior: Hyperparameters) -> tuple[Kriging, Array]:
    """The posterior, and each sign's chance given the others."""
    prior, ones = replace(prior, variance=1.0), np.ones(len(signs))
    precisions, shifts = ones, signs / 2  # the sites' precisions, and those times their values
    for _ in range(_SWEEPS):
        sites = Samples(points, shifts / precisions, ones, 0 * ones, 1 / precisions)
        kriging = Kriging.condition(sites, prior, new_noise=_SIGN_NOISE)
        errors, sd = kriging.leave_one_out
        mean, variance = sites.values - errors, np.maximum(sd**2 - sites.noise, 0)
        spread = np.sqrt(variance + _SIGN_NOISE)
        z = (signs * mean / spread).clip(-30, 30)
        ratio = np.exp(log_phi(z) - log_ndtr(z))
        shrink = ratio * (z + ratio) / spread**2
        new = np.maximum(shrink / (1 - variance * shrink), _FLOOR)
        shifts = (shifts + new * (mean + signs * spread / (z + ratio))) / 2
        precisions = (precisions + new) / 2
    return kriging, np.exp(log_ndtr(z))
