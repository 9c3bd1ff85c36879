"""The excursion set of one Gaussian process: where its values pass."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import log_ndtr, stdtrit

from limen_core.arrays import TINY, Array, Mask
from limen_core.constants import POPULATION, RESOLUTION
from limen_core.fast import cached_property
from limen_core.gp.kriging import Kriging
from limen_core.gp.warped import WarpedKriging
from limen_core.integration.integrand import LogValues
from limen_core.normal import Z95
from limen_core.problem.designs import sobol
from limen_core.problem.partition import Partition


def sd_factors(count: int, rng: Generator) -> Array:
    """For joint draws. The kernel and its parameters are estimates too, so each draw scales σ.

    A value then follows Student's t with 4 degrees of freedom.
    """
    return np.asarray(np.sqrt(4 / rng.chisquare(4, count)))


def log_student(t: Array) -> Array:
    """log P(T ≤ t) for that law. Its tail is (1 − q)² (2 + q) / 4, with q = |t| / √(4 + t²)."""
    size = np.abs(t).clip(max=1e60)
    root = np.sqrt(4 + size * size)
    rest = 4 / (root * (root + size))  # 1 − q
    tail = rest * rest * (3 - rest) / 4
    return np.asarray(np.log(np.where(t < 0, tail, 1 - tail)))


@dataclass(frozen=True)
class Excursion:
    """The random set {a : f(a) passes}, for f drawn from one warped Kriging.

    Methods take points (m, d). A warp is increasing, so they work on the latent process, against
    warped thresholds.
    """

    model: WarpedKriging
    partition: Partition  # in the output's own unit
    heavy_tails: bool = True  # Student's law, or else the normal one

    @property
    def kriging(self) -> Kriging:
        return self.model.latent

    @cached_property
    def latent_partition(self) -> Partition:
        """With the thresholds warped, and moved clear of any result that lies right on one.

        Such a result has a side, and the model's jitter must not say otherwise.
        """
        samples = self.kriging.samples
        thresholds = self.model.latent_levels(self.partition.thresholds)
        if samples.output.known:  # any point may lie right on one
            return Partition(thresholds + 10 * self.kriging.variance**0.5, self.partition.passes)
        gaps = samples.values - thresholds[:, None]
        nearest = gaps[np.arange(len(gaps)), np.abs(gaps).argmin(axis=1)]
        away = np.where(nearest > 0, -1, 1) * (np.abs(nearest) < 1e-8 * samples.span)
        if away.any() and not samples.noisy:
            clearance = min(4 * self.kriging.noise_variance**0.5, RESOLUTION * samples.span)
            thresholds = thresholds + away * clearance
        return Partition(thresholds, self.partition.passes)

    @cached_property
    def crossed(self) -> bool:
        """Whether a threshold lies between any two results."""
        segments = np.searchsorted(self.latent_partition.thresholds, self.kriging.samples.values)
        return bool(np.ptp(segments))

    @cached_property
    def sd_factor(self) -> float:
        """The factor on σ while all n results are on one side of the thresholds.

        By Laplace's rule of succession the other side may still hold 1/(n + 2) of the box, so σ
        grows until that much has a chance of 1 in 100.
        """
        samples, thresholds = self.kriging.samples, self.latent_partition.thresholds
        if self.crossed or samples.output.known or not len(thresholds):
            return 1.0
        points = sobol(POPULATION, samples.dimension, np.random.default_rng(0))
        mean, sd = self.kriging.predict(points)
        distances = np.abs(mean - thresholds[:, None]).min(axis=0) / sd
        far = float(stdtrit(4, 0.99)) if self.heavy_tails else Z95
        return max(1.0, float(np.quantile(distances, 1 / (len(samples) + 2))) / far)

    def coverage(self, points: Array, passing: bool = True) -> LogValues:
        """The probability that each point is in the set, or with `passing` false, out of it."""
        log_cdf = log_student if self._has_a_scale else log_ndtr
        return self._coverage(*self.kriging.predict(points), passing, log_cdf)

    def coverage_given(self, mean: Array, sd: Array) -> LogValues:
        """Of being in the set, for a normal latent value."""
        return self._coverage(mean, sd, True, log_ndtr)

    def _coverage(
        self, mean: Array, sd: Array, passing: bool, log_cdf: Callable[[Array], Array]
    ) -> LogValues:
        passes = self.partition.passes == passing
        edges = np.r_[-np.inf, self.latent_partition.thresholds, np.inf][:, None]
        lower, upper = ((ends[passes] - mean) / self.sd_factor for ends in (edges[:-1], edges[1:]))
        # Each segment from its nearer tail, so that a small probability keeps its digits.
        near, far = log_cdf(np.where(lower > 0, [-lower, -upper], [upper, lower]) / sd)
        segments = near + np.log1p(-np.exp(far - near).clip(max=np.nextafter(1, 0)))
        log = np.logaddexp.reduce(segments, axis=0, initial=-1 / TINY**0.5).clip(max=0)
        gap = np.maximum(lower, -upper).min(axis=0, initial=1 / TINY**0.5)
        return LogValues.of_tail(log, gap, sd, self.kriging.samples.span)

    def draw(self, points: Array, sd_factors: Array, rng: Generator) -> Mask:
        """Whether each point is in each of k joint draws of the set, (k, m)."""
        values = self.kriging.draw(points, self.sd_factor * sd_factors**self._has_a_scale, rng)
        return self.latent_partition.holds(values)

    @cached_property
    def _has_a_scale(self) -> bool:
        """Sides alone say nothing of σ, so there is no estimate of it to doubt."""
        samples, output = self.kriging.samples, self.model.output
        return (
            self.heavy_tails
            and not (output.is_two_valued or output.known)
            and 2 * len(samples.measured) > len(samples)
        )
