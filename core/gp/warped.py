"""Kriging that is fitted to warped results, and answers in their own unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from limen_core.arrays import TINY, Array, blocks
from limen_core.constants import PLAUSIBLE_SDS, SUBSET
from limen_core.fast import cached_property
from limen_core.gp.known import KnownKriging
from limen_core.gp.kriging import Kriging
from limen_core.gp.trend import variance_prior
from limen_core.gp.tuning import Candidate
from limen_core.gp.warps import OutputWarp, cautious_inverse
from limen_core.normal import Z95
from limen_core.problem.outputs import Output
from limen_core.problem.samples import Samples


@dataclass(frozen=True)
class WarpedKriging:
    """A warped Gaussian process: a member of an ensemble, or of a study's mixture.

    Methods take points (m, d) and return (m,), within the output's limits. For an output of two
    values, the mean lies between them by their probabilities.
    Source: Snelson, Rasmussen and Ghahramani (2004).
    """

    latent: Kriging  # of the warped output
    warp: OutputWarp
    overshoot: float = 0.0  # how far past the samples' range the latent mean may be by error alone

    @classmethod
    def condition(cls, samples: Samples, candidate: Candidate) -> Self:
        if candidate.warp.base.form != samples.output.scale.form:
            candidate = candidate.tuned(samples.thinned(SUBSET))  # a new result changed the scale
        latent, overshoot = candidate.condition(samples), 0.0
        if candidate.warp != OutputWarp():
            overshoot = PLAUSIBLE_SDS * float(np.sqrt(np.mean(latent.leave_one_out[0] ** 2)))
        return cls(latent, candidate.warp, overshoot)

    @classmethod
    def known(cls, samples: Samples) -> Self:
        """Of an output that is a formula."""
        return cls(KnownKriging.of(samples), OutputWarp())

    @property
    def parameter_count(self) -> int:
        prior = self.latent.hyperparameters
        vectors = prior.length_scales, prior.input_warps, prior.ridge
        tuned = sum(len(vector) for vector in vectors if vector is not None) + 1  # and the nugget
        trend = variance_prior(prior.trend, len(prior.length_scales))
        return tuned + len(trend.inverse) + (self.warp.form == "log")

    @property
    def output(self) -> Output:
        return self.latent.samples.output

    def latent_levels(self, thresholds: Array) -> Array:
        """The values of the latent process at which results cross these thresholds."""
        return self.warp.forward(self.output.levels(thresholds))

    @cached_property
    def errors(self) -> Array:
        """y_k − ŷ⁽⁻ᵏ⁾(x_k) at each sample."""
        plain = self.latent.samples.bounds is None and not self.output.is_limited
        if plain and self.warp == OutputWarp():
            return self.latent.leave_one_out[0]
        return np.asarray(self.results - self.result(*self.left_out)[0])

    @property
    def error_sd(self) -> Array:
        """Of those errors, to first order in the warp."""
        return np.asarray(np.sqrt(self.result(*self.left_out)[1] + self._rounding))

    @cached_property
    def noise(self) -> Array:
        """The variance of one more result at each sample."""
        latent = self.latent
        noise = np.where(latent.samples.bounded, latent.noise_variance, latent.result_noise)
        return np.asarray(noise / self.warp.slope(self.results) ** 2 + self._rounding)

    def mean(self, points: Array) -> Array:
        """Under a warp this is the posterior's median, which needs no variance."""
        if self.output.is_two_valued:
            return self.predict_result(points)[0]
        return self.output.limited(self.unwarped(self.latent.mean(points)))

    def predict_result(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the variance of a new result about it to first order in the warp."""
        (warped, sd), samples = self.latent.predict(points), self.latent.samples
        if (samples.declared & ~samples.bounded).any():
            mean, variance = self.result(warped, sd)
            return mean, variance + self._nearby_noise(points)
        mean, variance = self.result(warped, np.sqrt(sd**2 + self.latent.noise_variance))
        return mean, variance + np.mean(self._rounding)

    def predict(self, points: Array, sd_factor: float = 1.0) -> tuple[Array, Array]:
        """The mean, and half the central 68% range of the noise-free function."""
        warped, sd = self.latent.predict(points)
        if self.output.is_two_valued:
            mean, variance = self.result(warped, sd_factor * sd)
            return mean, np.sqrt(variance)
        return self.output.limited(self.unwarped(warped)), self._half_range(warped, sd_factor * sd)

    def result(self, warped: Array, sd: Array) -> tuple[Array, Array]:
        """The mean and the variance of a result whose latent value has this distribution."""
        output = self.output
        mean: Array
        variance: Array
        if output.is_two_valued:
            high = ndtr((warped - self.latent_levels(np.array([output.floor]))) / sd)
            mean, variance = output.floor + output.step * high, output.step**2 * high * (1 - high)
        else:
            mean = output.limited(self.unwarped(warped))
            if not output.is_limited:
                return mean, (sd / self.warp.slope(mean)) ** 2
            # Far past a limit, the result is certain though the latent value is not.
            ends = (output.limited(self.warp.inverse(warped + z * sd)) for z in (-Z95, Z95))
            reach = np.max([np.abs(end - mean) for end in ends], axis=0) / Z95
            variance = np.minimum(reach, sd / self.warp.slope(mean)) ** 2
        return mean, np.maximum(variance, (1e-9 * np.ptp(self.results)) ** 2 or TINY**2)

    def _half_range(self, warped: Array, sd: Array) -> Array:
        lower, upper = (self.output.limited(self.warp.inverse(warped + z * sd)) for z in (-1, 1))
        return (upper - lower) / 2

    @cached_property
    def left_out(self) -> tuple[Array, Array]:
        """Each latent result's mean and sd, given the others. A site's variance is no noise."""
        latent, (errors, sd) = self.latent, self.latent.leave_one_out
        if (bounded := latent.samples.bounded).any():
            rest = np.maximum(sd**2 - latent.samples.noise, latent.noise_variance)
            sd = np.where(bounded, np.sqrt(rest), sd)
        return latent.samples.values - errors, sd

    @cached_property
    def results(self) -> Array:
        """What was observed at each sample, which a site has replaced if it is bounded."""
        samples, output = self.latent.samples, self.output
        results = self.warp.inverse(samples.values)
        if samples.bounds is not None:
            closed = samples.bounded & np.isfinite(samples.bounds).all(axis=1)
            results[closed] = self.warp.inverse(samples.bounds[closed]).mean(axis=1)
            for ends, limit in zip(samples.bounds.T, (output.floor, output.ceiling), strict=True):
                results[np.isinf(ends) & np.isfinite(limit)] = limit
        return results

    @cached_property
    def _rounding(self) -> Array | float:
        """The variance that rounding adds to each result."""
        if (bounds := self.latent.samples.bounds) is None:
            return 0.0
        closed = np.isfinite(bounds).all(axis=1, keepdims=True)
        return np.asarray(np.ptp(self.warp.inverse(np.where(closed, bounds, 0)), axis=1) ** 2 / 12)

    def unwarped(self, warped: Array) -> Array:
        return cautious_inverse(self.warp.inverse, warped, self._ends, self.overshoot)

    @cached_property
    def _ends(self) -> Array:
        """The range of the warped samples. A log warp maps those that it was tuned on to [0, 1]."""
        values = np.arange(2.0) if self.warp.form == "log" else self.latent.samples.values
        return np.array([values.min(), values.max()])

    def _nearby_noise(self, points: Array) -> Array:
        """The samples' noise, weighted by inverse squared distance."""
        inputs, noise = self.latent.hyperparameters.inputs, np.empty(len(points))
        samples = inputs(self.latent.samples.points)
        for block in blocks(len(points), len(self.noise)):
            nearness = 1 / np.maximum(cdist(inputs(points[block]), samples, "sqeuclidean"), 1e-30)
            noise[block] = nearness @ self.noise / nearness.sum(axis=1)
        return noise
