"""Kriging's prior covariance."""

from dataclasses import dataclass, field

import numpy as np

from limen_core.arrays import Array
from limen_core.fast import cached_property
from limen_core.gp.changes import Change, basis
from limen_core.gp.kernels import KERNELS
from limen_core.gp.trend import CONSTANT, Trend
from limen_core.gp.warps import ShiftedLog


@dataclass(frozen=True)
class Hyperparameters:
    """The covariance σ² R of a Gaussian process, and its noise.

        R(a, b) = k(u(a), u(b)) + Σ_f s_f φ_f(a) φ_f(b),   u_j(a) = (w_j(a_j) − ½) / ℓ_j

    `kernels` defines k, `trend` the terms φ, and `warps` the input warps w. With a `ridge`, the
    position along that direction is one more input, and so is each of the `changes`. Each has its
    length scale and its warp. The changes' uncertainty adds terms after the trend's.
    """

    kernel: str
    length_scales: Array  # ℓ, (d,)
    nugget: float  # the undeclared noise's variance, as a share of σ² times `amplitude`
    trend: Trend = CONSTANT
    trend_variances: Array = field(default_factory=lambda: np.empty(0))  # s, (terms,)
    input_warps: Array | None = None  # the strength of each, (d,)
    ridge: Array | None = None  # (d,)
    variance: float | None = None  # σ², only where declared noise keeps it from being profiled
    changes: list[Change] = field(default_factory=list)

    @cached_property
    def amplitude(self) -> float:
        """The largest R(a, a) within the bounds."""
        return 1 + float(self.trend_variances.sum())

    def inputs(self, points: Array) -> Array:
        """The points, with any position along the ridge and across the changes."""
        further: list[Array] = [] if self.ridge is None else [(points - 0.5) @ self.ridge + 0.5]
        if self.changes:
            terms = basis(points)
            further += [change.value(terms) + 0.5 for change in self.changes]
        return np.column_stack([points, *further]) if further else points

    def correlation(self, a: Array, b: Array) -> Array:
        """k between rows of u."""
        return KERNELS[self.kernel].correlation(a, b)

    def scaled(self, points: Array) -> Array:
        """u, (m, d)"""
        # With one input a row, NumPy's loops run along the points.
        axes = self.inputs(points).T
        axes = axes.copy() if self.input_warps is None else self.warp_of_inputs.forward(axes)
        return ((axes - 0.5) / self.length_scales[:, None]).T

    def features(self, points: Array) -> Array:
        """√s φ, (m, terms)"""
        features: Array = np.empty((len(points), 0))
        if self.trend.degree:
            features = self.trend.terms(self.inputs(points)) * np.sqrt(self.trend_variances)
        if uncertain := [change for change in self.changes if change.effect]:
            terms = basis(points)
            features = np.hstack([features, *(change.features(terms) for change in uncertain)])
        return features

    @cached_property
    def warp_of_inputs(self) -> ShiftedLog:
        assert self.input_warps is not None
        return ShiftedLog(self.input_warps)
