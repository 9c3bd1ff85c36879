"""Kriging that is fitted to warped results, and answers in their own unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from core.arrays import Array, blocks
from core.constants import PLAUSIBLE_SDS
from core.fast import cached_property
from core.gp.kriging import Kriging
from core.gp.trend import variance_prior
from core.gp.tuning import Candidate
from core.gp.warps import OutputWarp
from core.problem.samples import Samples


@dataclass(frozen=True)
class WarpedKriging:
    """A warped Gaussian process: a member of an ensemble, or of a study's mixture.

    Methods take points (m, d) and return (m,). Source: Snelson, Rasmussen and Ghahramani (2004).
    """

    latent: Kriging  # of the warped output
    warp: OutputWarp
    overshoot: float = 0.0  # how far past the samples' range the latent mean may be by error alone

    @classmethod
    def condition(cls, samples: Samples, candidate: Candidate) -> Self:
        latent, overshoot = candidate.condition(samples), 0.0
        if candidate.warp.form != "identity":
            overshoot = PLAUSIBLE_SDS * float(np.sqrt(np.mean(latent.leave_one_out[0] ** 2)))
        return cls(latent, candidate.warp, overshoot)

    @property
    def parameter_count(self) -> int:
        prior = self.latent.hyperparameters
        vectors = prior.length_scales, prior.input_warps, prior.ridge
        tuned = sum(len(vector) for vector in vectors if vector is not None) + 1  # and the nugget
        trend = variance_prior(prior.trend, len(prior.length_scales))
        return tuned + len(trend.inverse) + (self.warp.form == "log")

    @cached_property
    def errors(self) -> Array:
        """y_k − ŷ⁽⁻ᵏ⁾(x_k) at each sample."""
        warped, errors = self.latent.samples.values, self.latent.leave_one_out[0]
        if self.warp == OutputWarp():
            return errors
        return self.warp.inverse(warped) - self.unwarped(warped - errors)

    @property
    def error_sd(self) -> Array:
        """Of those errors, to first order in the warp."""
        errors, sd = self.latent.leave_one_out
        return sd / self.warp.slope(self.warp.inverse(self.latent.samples.values - errors))

    @cached_property
    def noise(self) -> Array:
        """The variance of one more result at each sample."""
        values = self.warp.inverse(self.latent.samples.values)
        return np.asarray(self.latent.result_noise / self.warp.slope(values) ** 2)

    def mean(self, points: Array) -> Array:
        """Under a warp this is the posterior's median, which needs no variance."""
        return self.unwarped(self.latent.mean(points))

    def predict_result(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the variance of a new result about it to first order in the warp."""
        warped, sd = self.latent.predict(points)
        mean = self.unwarped(warped)
        slope = self.warp.slope(mean)
        if self.latent.samples.declared.any():
            return mean, (sd / slope) ** 2 + self._nearby_noise(points)
        return mean, (sd**2 + self.latent.noise_variance) / slope**2

    def predict(self, points: Array, sd_factor: float = 1.0) -> tuple[Array, Array]:
        """The mean, and half the central 68% range of the noise-free function."""
        warped, sd = self.latent.predict(points)
        lower, upper = (self.warp.inverse(warped + side * sd_factor * sd) for side in (-1, 1))
        return self.unwarped(warped), (upper - lower) / 2

    def unwarped(self, warped: Array) -> Array:
        """Past the samples' range, a warp's inverse magnifies an error exponentially.

        So it acts only on what exceeds `overshoot`. Until that gives more, the mean goes on as it
        would with no warp.
        """
        mean, ends = self.warp.inverse(warped), self._ends
        if not self.overshoot or not (beyond := (warped < ends[0]) | (warped > ends[1])).any():
            return mean
        edge = warped[beyond].clip(*ends)
        excess, at_edge = warped[beyond] - edge, self.warp.inverse(edge)
        trusted = excess - excess.clip(-self.overshoot, self.overshoot)
        linear = np.abs(excess) * np.ptp(self.warp.inverse(ends)) / np.ptp(ends)
        reach = np.maximum(np.abs(self.warp.inverse(edge + trusted) - at_edge), linear)
        mean[beyond] = mean[beyond].clip(at_edge - reach, at_edge + reach)
        return mean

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
