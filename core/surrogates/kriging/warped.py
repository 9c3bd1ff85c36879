"""Kriging as an ensemble's member: fitted to warped results, and answering in their own unit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from core.arrays import Array, blocks
from core.samples import Samples
from core.surrogates.kriging.hyperparameters import Hyperparameters
from core.surrogates.kriging.posterior import Kriging
from core.warps import Warp

_GRADIENT_STEP = 0.02
_GRADIENT_SAMPLES = 300
_DOUBTED_ERRORS = 3.0  # root mean square errors


@dataclass(frozen=True)
class WarpedKriging:
    kriging: Kriging
    warp: Warp
    direction: Array | None  # the position along it is one more input
    cost: float  # from tuning
    errors: Array
    error_sd: Array
    doubt: float = 0.0  # how far a warped mean past the samples' range may be out

    @classmethod
    def condition(
        cls,
        samples: Samples,
        hyperparameters: Hyperparameters,
        warp: Warp,
        direction: Array | None = None,
        cost: float = 0.0,
    ) -> Self:
        kriging = Kriging.condition(warp.apply(along(samples, direction)), hyperparameters)
        errors, sd = kriging.leave_one_out()
        predicted = warp.inverse(kriging.samples.values - errors)
        if warp.form != "identity":
            errors = samples.values - predicted
        # The copy lets go of the n × n factor, which most members never need again.
        return cls(replace(kriging), warp, direction, cost, errors, sd / warp.slope(predicted))

    def doubting(self, doubt: float | None = None) -> Self:
        """By default, `doubt` comes from the leave-one-out errors, which then reflect it."""
        if self.warp.form != "log":
            return self
        warped = self.kriging.samples.values
        observed = self.warp.inverse(warped)
        left_out = self.warp.forward(observed - self.errors)
        if doubt is None:
            doubt = _DOUBTED_ERRORS * float(np.sqrt(np.mean((warped - left_out) ** 2)))
        model = replace(self, doubt=doubt)
        return replace(model, errors=observed - model._unwarped(left_out))

    @property
    def parameter_count(self) -> int:
        prior, ridge = (
            self.kriging.hyperparameters,
            () if self.direction is None else self.direction,
        )
        tuned = len(prior.length_scales) + len(prior.bends or ()) + len(prior.weights)
        return tuned + len(ridge) + 1 + (self.warp.form == "log")

    @cached_property
    def noise(self) -> Array:
        """The variance of one more result at each sample."""
        values = self.warp.inverse(self.kriging.samples.values)
        return np.asarray(self.kriging.result_noise / self.warp.slope(values) ** 2)

    def mean(self, points: Array) -> Array:
        """Under a warp this is the posterior's median, which needs no variance."""
        return self._unwarped(self.kriging.mean(_extended(points, self.direction)))

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the variance of a new result about it to first order in the warp."""
        points = _extended(points, self.direction)
        warped, sd = self.kriging.predict(points)
        mean = self._unwarped(warped)
        slope = self.warp.slope(mean)
        if self.kriging.samples.declared.any():
            return mean, (sd / slope) ** 2 + self._nearby_noise(points)
        return mean, (sd**2 + self.kriging.noise_variance) / slope**2

    def leave_one_out_errors(self) -> Array:
        return self.errors

    def steepest_direction(self) -> Array:
        """The gradients' first principal axis, scaled so that the cube spans 1 along it."""
        points = self.kriging.samples.thinned(_GRADIENT_SAMPLES).points
        axes = np.eye(points.shape[1])
        if self.direction is not None:
            axes = axes[:-1] + np.outer(self.direction, axes[-1])
        steps = _GRADIENT_STEP * axes
        slopes = [self.kriging.mean(points + s) - self.kriging.mean(points - s) for s in steps]
        axis = np.linalg.svd(np.transpose(slopes), full_matrices=False)[2][0]
        return np.asarray(axis / np.abs(axis).sum() * np.sign(axis[np.abs(axis).argmax()]))

    def _unwarped(self, warped: Array) -> Array:
        """Past the samples' range, a log warp's inverse magnifies an error exponentially.

        So it acts only on what exceeds `doubt`. Until that gives more, the mean goes on as it would
        with no warp.
        """
        mean = self.warp.inverse(warped)
        if not self.doubt or not (beyond := (warped < 0) | (warped > 1)).any():
            return mean
        edge = warped[beyond].clip(0, 1)
        excess, at_edge = warped[beyond] - edge, self.warp.inverse(edge)
        trusted = excess - excess.clip(-self.doubt, self.doubt)
        reach = np.maximum(
            np.abs(self.warp.inverse(edge + trusted) - at_edge), np.abs(excess) * self.warp.scale
        )
        mean[beyond] = mean[beyond].clip(at_edge - reach, at_edge + reach)
        return mean

    def _nearby_noise(self, points: Array) -> Array:
        """The samples' noise, weighted by inverse squared distance."""
        noise = np.empty(len(points))
        for block in blocks(len(points), len(self.noise)):
            squares = cdist(points[block], self.kriging.samples.points, "sqeuclidean")
            nearness = 1 / np.maximum(squares, 1e-30)
            noise[block] = nearness @ self.noise / nearness.sum(axis=1)
        return noise


def along(samples: Samples, direction: Array | None) -> Samples:
    return replace(samples, points=_extended(samples.points, direction))


def _extended(points: Array, direction: Array | None) -> Array:
    if direction is None:
        return points
    return np.column_stack([points, (points - 0.5) @ direction + 0.5])
