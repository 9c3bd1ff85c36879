"""One output's results, with repeated inputs merged."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from limen_core.arrays import Array, Indices, Mask
from limen_core.fast import cached_property
from limen_core.problem.outputs import UNDECLARED, Output
from limen_core.problem.scales import LINEAR

# Leaving one out must leave a model that has a spread to estimate.
FEWEST_SAMPLES = 3
# A continuous output never ties, so this share of ties is a feature of the function.
TIED_SHARE = 0.1


def is_constant(values: Array) -> bool:
    """Whether the values differ by no more than the rounding in a few dozen operations."""
    return bool(np.ptp(values) <= 32 * np.finfo(float).eps * np.abs(values).max())


@dataclass(frozen=True)
class Samples:
    """One output's rows as sufficient statistics, sorted so that their order does not matter."""

    points: Array  # (n, d), distinct
    values: Array  # (n,), the mean result at each point
    counts: Array  # (n,), how many results that mean stands for
    scatter: Array  # (n,), their sum of squares about it, or 0 where the noise is declared
    noise: Array  # (n,), the declared variance of that mean, or NaN
    bounds: Array | None = None  # (n, 2), if any result says only that lower ≤ f ≤ upper
    output: Output = field(default_factory=Output)

    @classmethod
    def merge(
        cls,
        points: Array,
        values: Array,
        noise_sd: Array | None = None,
        output: Output = UNDECLARED,
    ) -> Self:
        """Rows whose value is NaN have no result, and are left out.

        `noise_sd` is NaN where none is declared. Such a row takes the mean variance declared at
        its point, if there is one. Results of declared noise are weighted by their precision.
        """
        known = ~np.isnan(values)
        points, values = points[known], values[known].clip(output.floor, output.ceiling)
        if len(values) and is_constant(values):
            values = np.full_like(values, np.quantile(values, 0.5, method="lower"))
        distinct, first, group, counts = np.unique(
            points, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        variances = np.full(len(values), np.nan) if noise_sd is None else noise_sd[known] ** 2
        if len(values) and (size := np.ptp(values) or abs(values[0])):
            # Noise beyond these limits acts the same as at them, and would overflow.
            variances = np.minimum(variances, (1e9 * size) ** 2) * (variances > (1e-20 * size) ** 2)
        weights, least = _precisions(variances, group, len(distinct))
        totals = np.bincount(group, weights)
        shifts = values - values[first][group]
        mean_shifts = np.bincount(group, weights * shifts) / totals
        scatter = np.bincount(group, (shifts - mean_shifts[group]) ** 2) * np.isnan(least)
        # A result that only repeats itself is a copy, and no evidence about the noise.
        results = np.where((scatter > 0) | (least > 0), counts, 1.0)
        merged = cls(distinct, values[first] + mean_shifts, results, scatter * 1.0, least / totals)
        return merged.of_output(output)

    def of_output(self, output: Output) -> Self:
        """With the bounds that its results imply. Equal results have no spread to set them in."""
        bounds = output.bounds(self.values)
        # The mean of differing results is no result, and noise may hide the rounding.
        exact = (self.scatter > 0) | (self.noise > (bounds[:, 1] - bounds[:, 0]) ** 2 / 12)
        bounds[exact] = self.values[exact, None]
        informative = (bounds[:, 0] < bounds[:, 1]).any() and np.ptp(self.values)
        return replace(self, bounds=bounds if informative else None, output=output)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def dimension(self) -> int:
        return int(self.points.shape[1])

    @cached_property
    def declared(self) -> Mask:
        return ~np.isnan(self.noise)

    @cached_property
    def bounded(self) -> Mask:
        if self.bounds is None:
            return np.zeros(len(self), dtype=bool)
        return np.asarray(self.bounds[:, 0] < self.bounds[:, 1])

    @property
    def ranges(self) -> Array:
        """The bounds (n, 2), which are equal for an exact result."""
        return np.c_[self.values, self.values] if self.bounds is None else self.bounds

    @property
    def measured(self) -> Self:
        """The samples whose results are exact or merely rounded, taken as exact."""
        if self.bounds is None:
            return self
        return replace(self.take(np.flatnonzero(np.isfinite(self.bounds).all(axis=1))), bounds=None)

    @cached_property
    def repeats(self) -> float:
        """The degrees of freedom in `scatter`."""
        return float((self.counts - 1)[~self.declared].sum())

    @cached_property
    def jacobian_weights(self) -> Array:
        """The power of each value's slope in a warp's Jacobian.

        It is the number of results behind the value, less its share of the one result that the
        unknown level uses up.
        """
        results = np.where(self.declared, 1.0, self.counts)
        return np.asarray(results * (1 - 1 / results.sum()))

    @property
    def noisy(self) -> bool:
        """Whether noise is declared, or repeats have shown it."""
        return bool(self.repeats or (self.noise[~self.bounded] > 0).any())

    @property
    def on_a_grid(self) -> bool:
        return all(len(np.unique(column)) <= len(self) / 2 for column in self.points.T)

    @cached_property
    def plateaus(self) -> Array:
        """The least or the greatest value, if many results share it, as at a floor."""
        ends = np.array([self.values.min(), self.values.max()])
        ties = (self.values == ends[:, None]).sum(axis=1)
        return np.asarray(ends[(ties > FEWEST_SAMPLES) & (ties >= TIED_SHARE * len(self))])

    @cached_property
    def span(self) -> float:
        """A positive measure of the values' range."""
        largest_noise = np.nan_to_num(self.noise).max()
        return float(np.ptp(self.values) or np.sqrt(max(self.scatter.max(), largest_noise)) or 1.0)

    @property
    def weights(self) -> Array:
        """Relative precisions for least squares, kept within a range that it can resolve."""
        if not (self.noise > 0).any():
            return self.counts
        typical = np.nanmean(self.noise * self.counts)
        noise = np.where(self.declared, self.noise / typical, 1 / self.counts)
        return np.asarray(1 / (noise + 1e-3))

    def take(self, rows: Indices) -> Self:
        columns = self.points, self.values, self.counts, self.scatter, self.noise
        bounds = self.bounds[rows] if self.bounds is not None and self.bounded[rows].any() else None
        points, values, counts, scatter, noise = (column[rows] for column in columns)
        return type(self)(points, values, counts, scatter, noise, bounds, self.output)

    def thinned(self, size: int) -> Self:
        """At most `size` samples, always the same ones."""
        return self if len(self) <= size else self.take(self.thinned_rows(size))

    def thinned_rows(self, size: int) -> Indices:
        return np.random.default_rng(0).permutation(len(self))[:size]

    def mapped(self, values: Array, slopes: Array | float) -> Self:
        """The samples under a map that gives these values, and has these slopes at them."""
        scatter, noise = self.scatter * slopes * slopes, self.noise * slopes * slopes
        mapped = type(self)(self.points, values, self.counts, scatter, noise, None, self.output)
        # Tuning maps often.
        vars(mapped).update(declared=self.declared, repeats=self.repeats, bounded=self.bounded)
        return mapped

    def through(
        self, forward: Callable[[Array], Array], slope: Callable[[Array], Array | float]
    ) -> Self:
        """The same under an increasing function, which maps the bounds too."""
        mapped = self.mapped(forward(self.values), slope(self.values))
        if self.bounds is None:
            return mapped
        bounds, finite = self.bounds.copy(), np.isfinite(self.bounds)
        bounds[finite] = forward(bounds[finite])
        return replace(mapped, bounds=bounds)

    @cached_property
    def on_its_scale(self) -> Self:
        scale = self.output.scale
        scaled = self if scale == LINEAR else self.through(scale.forward, scale.slope)
        return replace(scaled, output=self.output.on_its_scale())

    def standardised(self) -> Self:
        """The same samples with values that span [0, 1], whatever their unit and zero."""
        return self.mapped((self.values - self.values.min()) / self.span, 1 / self.span)


def _precisions(variances: Array, group: Indices, size: int) -> tuple[Array, Array]:
    """Each row's precision over the best at its point, and each point's least variance."""
    declared = ~np.isnan(variances)
    typical = np.bincount(group[declared], variances[declared], size) / np.maximum(
        np.bincount(group[declared], minlength=size), 1
    )
    least = np.full(size, np.nan)
    np.fmin.at(least, group, variances)
    variances = np.where(declared, variances, typical[group])
    return np.divide(least[group], variances, out=np.ones(len(group)), where=variances > 0), least
