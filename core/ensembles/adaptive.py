"""The weights of `auto`: UES's blend of global and local weights, with its settings from the data.

With E_i a member's mean absolute error, raised by its optimism, the global weights are the mean of

    by error      w_i ∝ E_i^(−sharpness)
    by evidence   the same, with the Kriging members' total shared out as exp(−cost_i / 2)

The two err in different ways, and their mean beats either. The local weights are Acar's times the
global ones, so that a poor member gains nothing by luck, and their share is trust · (1 − λ).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from core.arrays import Array
from core.ensembles.weights import Weighting, normalise

_SHARPNESSES = (4.0, 2.0, 8.0)  # the usual one first
_TRUSTS = (0.5, 1.0)
_EVIDENCE_POWER = 0.5  # below 1, because each cost is taken at its own optimum
_BELIED = 3.0  # times the best Kriging's root mean square error


@dataclass(frozen=True)
class AdaptiveWeighting(Weighting):
    optimism: Array  # (s,), the factor by which each member's errors are taken to flatter
    costs: Array  # (s,), NaN for a member that has no likelihood
    sharpness: float = _SHARPNESSES[0]
    trust: float = 0.0

    def tuned(self) -> Self:
        """Leaves the usual settings only for a gain of more than two standard errors."""
        sharper = self._best_of([replace(self, sharpness=value) for value in _SHARPNESSES[1:]])
        return sharper._best_of([replace(sharper, trust=value) for value in _TRUSTS])

    def _best_of(self, rivals: list[Self]) -> Self:
        unit = self._unit
        losses = (self.blended_errors() / unit) ** 2

        def sure_gain(rival: Self) -> float:
            gains = losses - (rival.blended_errors() / unit) ** 2
            return float(gains.mean() - 2 * gains.std() / np.sqrt(len(gains)))

        gains = [sure_gain(rival) for rival in rivals]
        return rivals[np.argmax(gains)] if max(gains) > 0 else self

    @property
    def _unit(self) -> float:
        return float(np.abs(self.errors).max()) or 1.0

    @property
    def varies(self) -> bool:
        return self.trust > 0

    def _overall(self, leave_out: bool) -> Array:
        totals = self._totals(np.abs(self.errors), leave_out) * self.optimism
        weights = softmax(-self.sharpness * np.log(np.maximum(totals, 1e-300)), axis=-1)
        if (kriging := ~np.isnan(self.costs)).any():
            # A likelihood counts for nothing if the member's errors belie it.
            squares = self._totals((self.errors[:, kriging] / self._unit) ** 2, leave_out)
            belied = squares > _BELIED**2 * squares.min(axis=-1, keepdims=True)
            evidence = softmax(
                np.where(belied, -np.inf, -_EVIDENCE_POWER * self.costs[kriging]), -1
            )
            share = weights[..., kriging].sum(axis=-1, keepdims=True)
            weights[..., kriging] = (weights[..., kriging] + share * evidence) / 2
        return np.asarray(weights)

    def _mix(self, overall: Array, local: Array, share: Array) -> Array:
        earned = normalise(overall * (local + 1e-3))
        return np.asarray(overall + self.trust * (1 - share) * (earned - overall))
