"""The detail of a function: exact Krigings of overlapping patches, blended."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from limen_core.arrays import Array, Indices
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kriging import Kriging
from limen_core.large.patches import Patches
from limen_core.problem.samples import Samples
from limen_core.progress import Progress

LARGEST_PATCH = 1500  # rows, which only the middle of many inputs attracts
_SMALLEST_PATCH = 24  # rows enough to estimate σ² from


class LeftOut(NamedTuple):
    """At each sample, given the others. Each is (n,)."""

    errors: Array
    variance: Array  # of that error
    noise: Array  # the variance of one more result


@dataclass(frozen=True)
class LocalKriging:
    """The c patches share a kernel, but each has its own level and σ², and so its own noise.

    Methods take points (m, d). A patch is factorised again whenever an sd is wanted from it,
    since all the factors together would take 8 kB a row.
    """

    samples: Samples
    hyperparameters: Hyperparameters
    patches: Patches  # in the kernel's scaled coordinates
    starts: Indices  # (c + 1,), of each patch in `rows` and `alpha`
    rows: Indices  # of `samples`
    alpha: Array
    levels: Array  # (c,)
    variances: Array  # (c,)

    @classmethod
    def fit(
        cls, samples: Samples, prior: Hyperparameters, progress: Progress
    ) -> tuple[Self, LeftOut]:
        patches = Patches.over(scaled := prior.scaled(samples.points))
        members = {patch: (held, shares) for patch, held, shares in patches.split(scaled)}
        sums, fitted = np.zeros((3, len(samples))), []
        for patch, centre in enumerate(patches.centres):
            progress(patch / len(patches.centres))
            held, shares = members.get(patch, (np.empty(0, np.intp), np.empty(0)))
            held, shares = held[np.argsort(-shares)], -np.sort(-shares)
            rows = _within_limits(held, scaled, centre)
            kriging = Kriging.condition(samples.take(rows), prior)
            sums[:, held] += shares * _left_out(kriging, samples.take(held))
            fitted.append((rows, kriging.alpha, kriging.level, kriging.variance))
        each_rows, alphas, levels, variances = zip(*fitted, strict=True)
        flat = np.cumsum([0, *map(len, alphas)]), np.concatenate(each_rows), np.concatenate(alphas)
        local = cls(samples, prior, patches, *flat, np.array(levels), np.array(variances))
        return local, LeftOut(*sums)

    def mean(self, points: Array) -> Array:
        mean = np.zeros(len(points))
        for kriging, held, shares in self._krigings(points):
            mean[held] += shares * kriging.mean(points[held])
        return mean

    def predict_result(self, points: Array) -> tuple[Array, Array]:
        """The mean, and the variance of a new result."""
        means, variances = np.zeros((2, len(points)))
        for kriging, held, shares in self._krigings(points):
            mean, sd = kriging.predict(points[held])
            means[held] += shares * mean
            variances[held] += shares * (sd**2 + kriging.noise_variance)
        return means, variances

    def _krigings(self, points: Array) -> Iterator[tuple[Kriging, Indices, Array]]:
        for patch, held, shares in self.patches.split(self.hyperparameters.scaled(points)):
            own, variance = slice(*self.starts[patch : patch + 2]), self.variances[patch]
            samples, prior = self.samples.take(self.rows[own]), self.hyperparameters
            prior = replace(prior, variance=variance) if samples.declared.any() else prior
            kriging = Kriging(samples, prior, self.levels[patch], self.alpha[own], variance, 0.0)
            yield kriging, held, shares


def _within_limits(rows: Indices, scaled: Array, centre: Array) -> Indices:
    """The first of too many rows. Too few are followed by others that are near the centre."""
    if len(rows) >= _SMALLEST_PATCH:
        return rows[:LARGEST_PATCH]
    nearest = np.argpartition(((scaled - centre) ** 2).sum(axis=1), _SMALLEST_PATCH)
    return np.append(rows, np.setdiff1d(nearest[:_SMALLEST_PATCH], rows))


def _left_out(kriging: Kriging, held: Samples) -> Array:
    """`LeftOut`'s rows. `held` start as the Kriging's own samples do, and may go on past them."""
    errors, sd = kriging.leave_one_out
    found = np.array([errors, sd**2, kriging.result_noise])[:, : len(held)]
    if len(held) <= len(errors):
        return found
    mean, sd = kriging.predict(held.points[len(errors) :])
    noise = np.full(len(sd), kriging.noise_variance)
    return np.hstack([found, [held.values[len(errors) :] - mean, sd**2 + noise, noise]])
