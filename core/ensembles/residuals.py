"""Each row's leave-one-out residual, and the rows that look like outliers.

The row that the others explain worst is set aside, and Kriging is tuned again, since its
hyperparameters will have bent to fit an outlier. The rows set aside that this Kriging misses by
many standard deviations are the outliers. Then the next worst row is tried.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from limen_core.arrays import Array, Indices, Mask
from limen_core.constants import PLAUSIBLE_SDS, SUBSET
from limen_core.gp.kriging import Kriging
from limen_core.gp.selection import Effort, select
from limen_core.gp.structures import NAMED
from limen_core.gp.warped import WarpedKriging
from limen_core.large.members import is_large
from limen_core.model import Model
from limen_core.problem.samples import Samples, is_constant

_OUTLIER_SDS = 8.0  # a real peak is often implausible, but seldom this far out
_SMALLEST_OUTLIER = 0.2  # as a share of the values' interquartile range
_MOST_SUSPECTS = 10  # each costs a refit
FEWEST_TO_JUDGE = 8  # samples, below which leave-one-out errors say little


@dataclass(frozen=True)
class Residuals:
    """A model's leave-one-out view of the rows that it was fitted to. Every array is (rows,)."""

    rows: Indices  # their numbers
    observed: Array
    predicted: Array  # without any row at the same point
    sd: Array  # of their difference
    outliers: Mask

    @classmethod
    def of(cls, model: Model, rows: Indices, points: Array, values: Array, noise_sd: Array) -> Self:
        """For the rows that `model` was given. Those that it did not use are left out."""
        samples, scale = model.samples, model.output.scale
        places = _groups(np.vstack([samples.points, points]))
        known = np.isin(places[len(samples) :], places[: len(samples)]) & ~np.isnan(values)
        rows, points, values, noise_sd = rows[known], points[known], values[known], noise_sd[known]
        group, predicted = _groups(points), model.left_out
        sd = model.result_sd / scale.slope(predicted)
        scaled = scale.forward(model.output.limited(values)), noise_sd * scale.slope(values)
        if is_large(samples):  # then one row bends no hyperparameter, and a refit is slow
            misses = np.abs(scaled[0] - (samples.values - model.errors)[group])
            outliers = misses > np.maximum(_OUTLIER_SDS * model.result_sd[group], _least(scaled[0]))
        else:
            outliers = _outliers(model.kriging, points, *scaled)
        return cls(rows, values, predicted[group], sd[group], outliers)


def _groups(points: Array) -> Indices:
    """Each row's place among the merged samples."""
    return np.unique(points, axis=0, return_inverse=True)[1]


def _least(values: Array) -> float:
    return float(_SMALLEST_OUTLIER * np.ptp(np.quantile(values, [0.25, 0.75])))


def _outliers(guide: WarpedKriging, points: Array, values: Array, noise_sd: Array) -> Mask:
    aside, found = np.zeros((2, len(values)), dtype=bool)
    model, misses, least = guide, 0, _least(values)
    for _ in range(0 if guide.output.known else _MOST_SUSPECTS):
        # One outlier can hide another, so the search goes on past one cleared row.
        if len(model.errors) < FEWEST_TO_JUDGE or misses > 1 or is_constant(values[~aside]):
            break
        x, y, warp = points[~aside], values[~aside], model.warp
        warped, warped_sd = warp.forward(y), noise_sd[~aside] * warp.slope(y)
        errors, sizes = _studentised(model.latent, _groups(x), warped, warped_sd)
        sizes[model.latent.samples.bounded[_groups(x)]] = 0  # a site is no result to judge
        sizes[np.abs(y - warp.inverse(warped - errors)) <= least] = 0
        if sizes.max() < PLAUSIBLE_SDS:
            break
        aside |= (points == x[sizes.argmax()]).all(axis=1) & (values == y[sizes.argmax()])

        rest = Samples.merge(points[~aside], values[~aside], noise_sd[~aside], guide.output)
        (best,) = select(rest, [NAMED["kriging_warped"]], Effort(SUBSET, tuned_on=SUBSET))
        model = WarpedKriging.condition(rest, best)
        mean, variance = model.predict_result(points[aside])
        before = found.sum()
        sd = np.fmax(np.sqrt(variance), noise_sd[aside])
        found[aside] = np.abs(values[aside] - mean) > np.maximum(_OUTLIER_SDS * sd, least)
        misses = 0 if found.sum() > before else misses + 1
    return found


def _studentised(
    kriging: Kriging, group: Indices, values: Array, noise_sd: Array
) -> tuple[Array, Array]:
    """Each row's error given all other rows, and its size as Student's t."""
    samples, (point_errors, point_sd) = kriging.samples, kriging.leave_one_out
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
