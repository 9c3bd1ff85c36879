"""A Gaussian process of many rows, as a member of a model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from limen_core.arrays import Array
from limen_core.constants import NODES
from limen_core.gp.kriging import Kriging
from limen_core.gp.warped import WarpedKriging
from limen_core.large.coarse import fit_coarse
from limen_core.large.fine import LocalKriging
from limen_core.large.tuning import tune_locally
from limen_core.problem.outputs import UNDECLARED
from limen_core.problem.samples import Samples
from limen_core.progress import Progress, stage

_WHOLE = 0.9  # a gain above this is taken as 1, so that exact results are interpolated


@dataclass(frozen=True)
class Patchwork:
    """Local Krigings of n rows, or of their residuals from a coarse regression on all of them.

    The regression averages noise away and follows a smooth trend, and the patches find the detail.
    Both are of the `outline`'s warped output. Methods take points (m, d), and return (m,).
    """

    outline: WarpedKriging  # an exact one of `Samples.thinned`, so it has joint draws
    coarse: Kriging | None
    fine: LocalKriging
    gain: float  # on `fine`, by least squares. It is near 0 if the residuals are only noise.
    usual_variance: float  # the outline's, where there are rows
    parameter_count: int
    errors: Array  # (n,), with each row left out of its patches
    error_sd: Array  # (n,)
    noise: Array  # (n,), the variance of one more result

    @classmethod
    def fit(
        cls, samples: Samples, outline: WarpedKriging, with_coarse: bool, progress: Progress
    ) -> Self:
        """Every result is taken as exact, with no bounds."""
        rest = warped = replace(outline.warp.apply(samples), output=UNDECLARED)
        coarse, freedom, start = None, 0.0, outline.latent.hyperparameters
        if with_coarse:
            coarse, freedom = fit_coarse(outline.latent, warped, stage(progress, 0, 2))
            rest = replace(warped, values=warped.values - coarse.mean(warped.points))
        else:  # warps that suit the broad shape may not suit the detail
            scales = start.length_scales[: samples.dimension]
            start = replace(start, length_scales=scales, input_warps=None, ridge=None)
        prior = tune_locally(rest, start, lambda _: progress(0.5))
        fine, left_out = LocalKriging.fit(rest, prior, stage(progress, 1, 2))

        detail = rest.values - left_out.errors
        gain = max(0.0, float(detail @ rest.values / (detail @ detail or 1.0)))
        gain = gain if with_coarse and gain < _WHOLE else 1.0
        predicted = warped.values - rest.values + gain * detail
        mean, variance = outline.result(predicted, np.sqrt(left_out.variance))
        noise = left_out.noise / outline.warp.slope(samples.values) ** 2
        size = len(outline.latent.samples)
        _, sd = outline.latent.predict(samples.thinned(size + NODES).points[size:])
        checked = samples.values - mean, np.sqrt(variance), noise
        usual = float(np.quantile(sd**2, 0.99))
        return cls(outline, coarse, fine, gain, usual, round(freedom), *checked)

    def mean(self, points: Array) -> Array:
        outline = self.outline
        if outline.output.is_two_valued:
            return self.predict_result(points)[0]
        return outline.output.limited(outline.unwarped(self._sum(points, self.fine.mean(points))))

    def predict_result(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the variance of a new result about it.

        A patch does not know how much the function may change far from all rows. The outline does.
        """
        detail, variance = self.fine.predict_result(points)
        _, sd = self.outline.latent.predict(points)
        variance += np.maximum(sd**2 - self.usual_variance, 0)
        return self.outline.result(self._sum(points, detail), np.sqrt(variance))

    def _sum(self, points: Array, detail: Array) -> Array:
        return self.coarse.mean(points) + self.gain * detail if self.coarse else detail
