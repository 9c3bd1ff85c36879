"""What a study believes about the set {g ≤ T}. A set above a threshold is that of −g."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr

from core.arrays import Array
from core.designs import sobol
from core.ensembles.ensemble import Z95
from core.progress import Progress, ignore
from core.samples import Samples
from core.surrogates.kriging.posterior import Hyperparameters, Kriging
from core.surrogates.kriging.tuning import cold_starts, rank

_TUNING_SAMPLES = 300
_WARM_GROWTH = 1.02  # more samples by this factor call for tuning from the last fit
_COLD_GROWTH = 1.2  # and by this one, from scratch too, to leave a poor local optimum


@dataclass(frozen=True)
class Tuning:
    """The hyperparameters that one fit hands to the next."""

    ranked: list[Hyperparameters]  # one for each kernel, the best first
    warm_size: int  # the number of samples at the last tuning
    cold_size: int  # and at the last one from scratch


def enough_to_steer(samples: Samples) -> bool:
    """Until the results vary, and outnumber a plane's coefficients, filling space is better."""
    return len(samples) >= samples.dimension + 2 and bool(np.ptp(samples.values))


def retune(samples: Samples, last: Tuning | None, progress: Progress = ignore) -> Tuning:
    size, few = int(samples.counts.sum()), samples.thinned(_TUNING_SAMPLES)
    if last is None or not last.warm_size <= size < _COLD_GROWTH * last.cold_size:
        starts, cold_size = cold_starts(samples.dimension) + (last.ranked if last else []), size
    elif size >= _WARM_GROWTH * last.warm_size:
        starts, cold_size = last.ranked, last.cold_size
    else:
        return last
    return Tuning(rank(few, starts, progress), size, cold_size)


@dataclass(frozen=True)
class ExcursionModel:
    kriging: Kriging
    threshold: float

    @classmethod
    def condition(cls, samples: Samples, threshold: float, tuning: Tuning) -> Self:
        return cls(Kriging.condition(samples, tuning.ranked[0]), threshold)

    @cached_property
    def doubt(self) -> float:
        """The factor on σ while all n samples lie on one side of the threshold.

        By Laplace's rule of succession the other side may still hold 1/(n + 2) of the box, so σ
        grows until the 95% bounds allow that.
        """
        samples = self.kriging.samples
        if samples.values.min() <= self.threshold < samples.values.max():
            return 1.0
        mean, sd = self.kriging.predict(sobol(2048, samples.dimension, np.random.default_rng(0)))
        nearest = np.quantile(np.abs(mean - self.threshold) / sd, 1 / (len(samples) + 2))
        return max(1.0, float(nearest) / Z95)

    def margins(self, points: Array) -> Array:
        """(T − m) / σ, whose normal distribution function is the probability of being inside."""
        mean, sd = self.kriging.predict(points)
        return (self.threshold - mean) / (self.doubt * sd)

    def classify(self, points: Array) -> tuple[Array, Array, Array]:
        """The mean, the standard deviation and the probability of being inside."""
        mean, sd = self.kriging.predict(points)
        return mean, self.doubt * sd, ndtr((self.threshold - mean) / (self.doubt * sd))
