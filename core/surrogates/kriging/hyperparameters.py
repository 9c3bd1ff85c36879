"""Kriging's prior covariance, in units of the stationary part's variance σ².

R(a, b) = k(z(a), z(b)) + Σ_f s_f φ_f(a) φ_f(b),   z_j = (b_j(x_j) − ½) / ℓ_j

`kernels` defines k, `terms` the sum, and `core.warps` the bends b.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Array
from core.compiled import compiled
from core.surrogates.kriging.terms import Terms, Trend, terms_of
from core.warps import Bend


@dataclass(frozen=True)
class Hyperparameters:
    kernel: str
    length_scales: list[float]
    nugget: float  # the undeclared noise's variance, as a share of `amplitude`
    trend: Trend = "constant"
    additive: bool = False  # adds a smooth function of each input alone
    bends: list[float] | None = None  # the strength for each input; zeros ask for them to be tuned
    term_weights: list[float] | None = None  # by default, the prior's mean
    variance: float | None = None  # σ², only where declared noise keeps it from being profiled

    @property
    def structure(self) -> tuple[str, Trend, bool, bool]:
        """What tuning leaves as it is."""
        return self.kernel, self.trend, self.additive, self.bends is not None

    @property
    def terms(self) -> Terms:
        return terms_of(len(self.length_scales), self.trend, self.additive)

    @property
    def weights(self) -> Array:
        return np.array(self.term_weights or np.zeros(self.terms.loadings.shape[1]))

    @cached_property
    def term_variances(self) -> Array:
        return self.terms.variances(self.weights)

    @cached_property
    def amplitude(self) -> float:
        """The largest R(a, a) within the bounds."""
        return 1 + float(self.term_variances.sum()) if self.terms.degree else 1.0

    def scale(self, points: Array) -> Array:
        """z"""
        bent = points if self.bends is None else Bend(self.bends).forward(points)
        return _scaled(np.ascontiguousarray(bent), np.array(self.length_scales, dtype=float))

    def features(self, points: Array) -> Array:
        """√s φ"""
        return self.terms.at(points) * np.sqrt(self.term_variances)


@compiled
def _scaled(points: Array, length_scales: Array) -> Array:
    scaled = np.empty_like(points)
    for i in range(len(points)):
        for j in range(len(length_scales)):
            scaled[i, j] = (points[i, j] - 0.5) / length_scales[j]
    return scaled
