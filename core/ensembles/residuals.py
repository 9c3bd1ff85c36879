"""Each row's leave-one-out residual, and the rows that look like outliers.

The row that the others explain worst is set aside, and Kriging is tuned again, since its
hyperparameters will have bent to fit an outlier. The rows set aside that this Kriging misses by
many standard deviations are the outliers. Then the next worst row is tried.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.arrays import Array, Indices, Mask
from core.ensembles.ensemble import Ensemble
from core.samples import Samples
from core.surrogates.kriging.posterior import Kriging
from core.surrogates.kriging.tuning import cold_start, comparison_size, tune_with_warp
from core.surrogates.kriging.warped import WarpedKriging
from core.warps import Warp

_SUSPECT, _OUTLIER = 3.0, 8.0  # in sds; a real peak often reaches the first, and seldom the second
_MISSES = 1  # one outlier can hide another, so the search goes on past this many cleared rows
_SMALLEST_OUTLIER = 0.2  # as a share of the values' interquartile range
_MOST_SUSPECTS = 10
_FEWEST_POINTS = 8


@dataclass(frozen=True)
class Residuals:
    rows: Indices
    observed: Array
    predicted: Array  # without any row at the same point
    sd: Array  # of their difference
    outliers: Mask

    @classmethod
    def of(
        cls, ensemble: Ensemble, rows: Indices, points: Array, values: Array, noise_sd: Array
    ) -> Self:
        """For the rows that `ensemble` was fitted to. Those with no result are left out."""
        known = ~np.isnan(values)
        rows, points, values, noise_sd = rows[known], points[known], values[known], noise_sd[known]
        samples, group = ensemble.samples, _groups(points)
        # One row is noisier than the mean at its point.
        extra = ensemble.guide.noise * (1 - 1 / samples.counts)
        sd = np.sqrt(ensemble.error_sd**2 + extra)[group]
        outliers = _outliers(ensemble.guide, points, values, noise_sd)
        return cls(rows, values, (samples.values - ensemble.errors)[group], sd, outliers)


def _groups(points: Array) -> Indices:
    """Each row's place among the merged samples."""
    return np.unique(points, axis=0, return_inverse=True)[1]


def _outliers(guide: WarpedKriging, points: Array, values: Array, noise_sd: Array) -> Mask:
    aside, found = np.zeros((2, len(values)), dtype=bool)
    least = _SMALLEST_OUTLIER * np.ptp(np.quantile(values, [0.25, 0.75]))
    model, misses = guide, 0
    for _ in range(_MOST_SUSPECTS):
        if len(model.errors) < _FEWEST_POINTS or misses > _MISSES or not np.ptp(values[~aside]):
            break
        x, y, warp = points[~aside], values[~aside], model.warp
        warped, warped_sd = warp.forward(y), noise_sd[~aside] * warp.slope(y)
        errors, sizes = _studentised(model.kriging, _groups(x), warped, warped_sd)
        sizes[np.abs(y - warp.inverse(warped - errors)) <= least] = 0
        if sizes.max() < _SUSPECT:
            break
        aside |= (points == x[sizes.argmax()]).all(axis=1) & (values == y[sizes.argmax()])

        rest = Samples.merge(points[~aside], values[~aside], noise_sd[~aside])
        start = cold_start("matern52", rest.dimension, bent=True)
        tuned = tune_with_warp(
            rest.thinned(comparison_size(rest)), start, Warp.tunable(rest), roughly=True
        )
        model = WarpedKriging.condition(rest, *tuned[1:])
        mean, variance = model.predict(points[aside])
        before = found.sum()
        sd = np.fmax(np.sqrt(variance), noise_sd[aside])
        found[aside] = np.abs(values[aside] - mean) > np.maximum(_OUTLIER * sd, least)
        misses = 0 if found.sum() > before else misses + 1
    return found


def _studentised(
    kriging: Kriging, group: Indices, values: Array, noise_sd: Array
) -> tuple[Array, Array]:
    """Each row's error given all other rows, and its size as Student's t."""
    samples, (point_errors, point_sd) = kriging.samples, kriging.leave_one_out()
    point_noise = (kriging.system.noise * kriging.variance)[group]
    own_noise = np.where(noise_sd > 0, noise_sd**2, point_noise * samples.counts[group])
    # The row's share of its point's mean. The rest of that mean is evidence about the row.
    share = point_noise / np.maximum(own_noise, point_noise)
    latent = np.maximum(point_sd[group] ** 2 - point_noise, 0)
    apart = values - samples.values[group]
    pooled = point_noise + (1 - share) * latent
    errors = point_noise / pooled * (point_errors[group] + apart) + latent / pooled * apart
    squares = errors**2 / (own_noise + point_noise / pooled * latent)
    freedom = kriging.system.freedom
    rest = max(kriging.system.misfit / kriging.variance, squares.max()) - squares
    return errors, np.sqrt(squares * (freedom - 1) / np.maximum(rest, 1e-12))
