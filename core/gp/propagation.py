"""Kriging of results that are known only to lie between bounds, by expectation propagation.

Each bounded result is replaced by a site: a noisy value with the same effect on the posterior's
mean and variance. So the posterior is again a Kriging. The cavity N(μ, s²) is what the other
samples predict for the result. If the bounds cut it down to the mean μ + s m and the variance s² v,

    the site's value = μ + s m / (1 − v),   and its variance = s² v / (1 − v)

Source: Rasmussen and Williams (2006), section 3.6, which has the case of one bound.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr

from limen_core.arrays import Array
from limen_core.constants import SUBSET
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kriging import Kriging
from limen_core.normal import log_phi
from limen_core.problem.samples import Samples

_SWEEPS = 14  # each goes `_STEP` of the way to the new sites, since all move at once
_STEP = 0.6
_WEAKEST = 1e-3  # 1 − v, so that a site which says nothing still has a finite variance
_FARTHEST = 30.0  # standard deviations, past which a tail has no digits left


@dataclass(frozen=True)
class Propagation:
    """The posterior given n samples, of which b are bounded."""

    kriging: Kriging  # whose samples have sites in place of the bounded results
    log_chances: Array  # (b,), of each result's bounds given all the other samples
    log_normaliser: float  # the evidence for the bounds, over the likelihood of the sites

    @classmethod
    def of(cls, samples: Samples, prior: Hyperparameters, accidents: Array | float = 0.0) -> Self:
        """`accidents` (b,) is the chance that a result would have been given whatever f is."""
        assert samples.bounds is not None
        rows = samples.bounded
        (lower, upper), own = samples.bounds[rows].T, np.nan_to_num(samples.noise[rows])
        precisions = 12 / np.minimum(upper - lower, 2 * samples.span) ** 2
        values, noise = samples.values.copy(), samples.noise.copy()
        # Many samples take long to factorise, and each site then matters less.
        for sweep in range(_SWEEPS if len(samples) <= 3 * SUBSET else _SWEEPS // 2, 0, -1):
            noise[rows] = own + 1 / precisions
            kriging = Kriging.condition(replace(samples, values=values, noise=noise), prior)
            prior = kriging.hyperparameters
            errors, sd = (column[rows] for column in kriging.leave_one_out)
            mean = values[rows] - errors
            spread = np.sqrt(np.maximum(sd**2 - 1 / precisions, 1e-9 * sd**2))
            log_chances, shift, left = _cut((lower - mean) / spread, (upper - mean) / spread)
            if np.any(accidents):
                log_chances, shift, left = _or_by_accident(log_chances, shift, left, accidents)
            if sweep > 1:
                gain = np.maximum(1 - left, _WEAKEST)
                new = _STEP * gain / np.minimum(left, 1 - _WEAKEST) / spread**2
                precisions = (1 - _STEP) * precisions + new
                values[rows] += new / precisions * (spread * shift / gain - errors)
        found = kriging.prior_variance * (prior.nugget + kriging.jitter)
        kriging = _with_new_noise(kriging, found + np.nan_to_num(samples.noise).mean())
        return cls(
            kriging, log_chances, float(sum(log_chances - log_phi(errors / sd) + np.log(sd)))
        )


def _with_new_noise(kriging: Kriging, variance: float) -> Kriging:
    """A site's variance is no noise that a new result would have."""
    changed = replace(kriging, new_noise=float(variance))
    vars(changed).update(system=kriging.system, leave_one_out=kriging.leave_one_out)
    return changed


def _cut(lower: Array, upper: Array) -> tuple[Array, Array, Array]:
    """The log mass, the mean and the variance of a standard normal between bounds."""
    # Mirrored so that the bounds lie towards the lower tail, where Φ keeps its digits.
    sign = np.where(lower > -upper, -1.0, 1.0)
    a, b = np.sort([sign * lower, sign * upper], axis=0)
    excess = np.minimum(b + _FARTHEST, 0)
    a, b = (a - excess).clip(min=-2 * _FARTHEST), (b - excess).clip(max=2 * _FARTHEST)
    width = np.maximum(b - a, 1e-12)
    log_mass = log_ndtr(b) + np.log(np.maximum(-np.expm1(log_ndtr(a) - log_ndtr(b)), 1e-300))
    narrow = width < 1e-2  # where the general form cancels, and the density is flat
    log_mass[narrow] = (log_phi((a + b) / 2) + np.log(width))[narrow]
    at_a, at_b = np.exp(log_phi(a) - log_mass), np.exp(log_phi(b) - log_mass)
    mean = np.where(narrow, (a + b) / 2, at_a - at_b)
    variance = np.where(narrow, width**2 / 12, np.maximum(1 + a * at_a - b * at_b - mean**2, 1e-6))
    return log_mass + excess * (_FARTHEST - excess / 2), sign * (mean + excess), variance


def _or_by_accident(
    log_mass: Array, mean: Array, variance: Array, accidents: Array | float
) -> tuple[Array, Array, Array]:
    """The same for a mixture of the cut normal and the whole one."""
    genuine = (1 - accidents) * np.exp(log_mass)
    share = genuine / (genuine + accidents)
    square = share * (variance + mean**2) + 1 - share
    return np.log(genuine + accidents), share * mean, square - (share * mean) ** 2
