"""ε-insensitive support vector regression (SVR) with a Gaussian kernel.

    ŷ(x) = b + Σ_k w_k exp(−γ ‖x − x_k‖²)

Its errors have no closed form, so they come from refits.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import ClassVar, Self

import numpy as np

from limen_core.arrays import Array, blocks, squared_distances
from limen_core.constants import SUBSET
from limen_core.problem.samples import Samples
from limen_core.surrogates.surrogate import FOLDS, fold_errors

# The settings that are tried, for values that span [0, 1]: C, γ times the number of inputs, and ε.
_GRID = list(product((1.0, 10.0, 100.0), (0.5, 2.0, 8.0, 32.0), (0.002, 0.03)))
_REFITTED_SAMPLES = 2500  # folds × samples: one fold a sample up to 50, and five from 500 on


@dataclass(frozen=True)
class SupportVectors:
    """The s support vectors that scikit-learn's solver found."""

    gamma: float
    centres: Array  # (s, d)
    weights: Array  # (s,)
    constant: float
    errors: Array  # (n,), leave-one-out

    parameter_count: ClassVar[int] = 3

    @classmethod
    def fit(cls, samples: Samples, settings: tuple[float, float, float] | None = None) -> Self:
        """`settings` are C, γ and ε, and are tuned if not given."""

        def errors(samples: Samples, settings: tuple[float, float, float], folds: int) -> Array:
            return fold_errors(samples, lambda rest: cls._solve(rest, *settings).mean, folds)

        few = samples.thinned(SUBSET // 2)
        settings = settings or min(
            ((penalty, width / samples.dimension, tube) for penalty, width, tube in _GRID),
            key=lambda settings: np.sum(errors(few, settings, FOLDS - 1) ** 2),
        )
        held_out = errors(samples, settings, max(FOLDS, _REFITTED_SAMPLES // len(samples)))
        return replace(cls._solve(samples, *settings), errors=held_out)

    @classmethod
    def _solve(cls, samples: Samples, penalty: float, gamma: float, tube: float) -> Self:
        from sklearn.svm import SVR  # slow to import, and prediction does without it

        # The solver stops short of the optimum, so it must see the same numbers in any unit.
        level = samples.values[0]
        unit = np.copysign(samples.span, samples.values[-1] - level)
        targets, precisions = np.round((samples.values - level) / unit, 7), np.sqrt(samples.weights)
        machine = SVR(C=penalty, gamma=gamma, epsilon=tube)
        machine.fit(samples.points, targets, precisions / precisions.mean())
        constant, weights = level + unit * machine.intercept_[0], unit * machine.dual_coef_[0]
        return cls(gamma, machine.support_vectors_, weights, float(constant), np.empty(0))

    def mean(self, points: Array) -> Array:
        mean = np.empty(len(points))
        for block in blocks(len(points), len(self.centres)):
            squares = squared_distances(points[block] - 0.5, self.centres - 0.5)
            mean[block] = np.exp(-self.gamma * squares) @ self.weights
        return mean + self.constant
