"""How a probability moves with the mean and the spread of an input's law.

A change θ of the law moves the input's normal score u at a speed v(u) = (∂x/∂θ) / (∂x/∂u). Then
dP/dθ is the integral over the set of the score function v · (R⁻¹u) − v′, so it takes no new
predictions. Source: Rubinstein and Shapiro (1993).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.interpolate import CubicSpline

from limen_core.arrays import Array
from limen_core.explanation.design_points import gradient_in_scores
from limen_core.fast import cached_property
from limen_core.normal import log_phi
from limen_core.problem.distributions import Distribution
from limen_core.problem.measure import Measure

_STEP = 1e-3  # of the sd, and of a normal score
_KNOTS = 25
_TAIL = 0.03  # of the set's probability, and of the law's


@dataclass(frozen=True)
class _Stretched(Distribution):
    """The law of offset + factor · x."""

    offset: float = 0.0
    factor: float = 1.0

    @cached_property
    def support(self) -> tuple[float, float]:
        lower, upper = Distribution(self.kind, self.parameters).support
        return self.offset + self.factor * lower, self.offset + self.factor * upper

    def from_normal(self, scores: Array) -> Array:
        return self.offset + self.factor * super().from_normal(scores)

    def to_normal(self, x: Array) -> Array:
        return super().to_normal((x - self.offset) / self.factor)


@dataclass(frozen=True)
class InputLaw:
    """The law of the input in column `index` of a measure, with its mean and sd."""

    measure: Measure
    index: int
    law: Distribution
    mean: float
    sd: float

    @classmethod
    def all_of(cls, measure: Measure) -> list[Self]:
        """Those that have a variance, and that no constraint ties to other inputs."""
        space, found = measure.space, []
        related = np.eye(measure.dimension) if measure.correlation is None else measure.correlation
        tied = np.any(related[[name in space.tied for name in space.names]], axis=0)
        for j, item in enumerate(space.inputs):
            if (law := item.distribution) and not tied[j]:
                mean, sd = _moments(law, 8)
                if sd < 1.02 * _moments(law, 7)[1]:
                    found.append(cls(measure, j, law, mean, sd))
        return found

    def with_spread(self, factor: float) -> Measure:
        """The measure with this input's sd times `factor`, about the same mean."""
        space, inputs = self.measure.space, list(self.measure.space.inputs)
        inputs[self.index] = replace(inputs[self.index], distribution=self._changed(0, factor))
        return replace(self.measure, space=replace(space, inputs=tuple(inputs)))

    def score_functions(self, z: Array, masses: Array) -> Array:
        """Those of the mean and of the sd, (m, 2), at points z that carry the set's `masses`."""
        correlation, j = self.measure.correlation, self.index
        u = z[:, j] if correlation is None else z @ np.linalg.cholesky(correlation)[j]
        # Where a law ends, v grows without bound. Going on straight from the last few percent of
        # the probability spreads the end's flux over enough points to measure it.
        ends = np.quantile(u, [_TAIL, 1 - _TAIL], weights=masses, method="inverted_cdf")
        knots = np.linspace(min(ends[0], -2), max(ends[1], 2), _KNOTS)
        speed = CubicSpline(knots, self._speeds(knots))
        near = u.clip(knots[0], knots[-1])
        slope = speed(near, 1)
        speeds = speed(near) + slope * (u - near)[:, None]
        return np.asarray(speeds * gradient_in_scores(z, self.measure)[:, [j]] - slope)

    def _speeds(self, u: Array) -> Array:
        x, half = self.law.from_normal, (u[1] - u[0]) / 4  # wide, as measured values come in steps
        slopes = np.maximum((x(u + half) - x(u - half)) / (2 * half), 1e-12 * self.sd)
        changes = self._changed(_STEP * self.sd, 1), self._changed(0, 1 + _STEP)
        moves = np.column_stack([law.from_normal(u) - x(u) for law in changes])
        return np.asarray(moves / (_STEP * self.sd * slopes[:, None]))

    def _changed(self, shift: float, factor: float) -> Distribution:
        """Within its family if the mean and the sd define it, and otherwise keeping its shape."""
        law = self.law
        if set(law.parameters) == {"mean", "sd"}:
            return replace(law, parameters={"mean": self.mean + shift, "sd": self.sd * factor})
        offset = self.mean * (1 - factor) + shift
        return _Stretched(law.kind, law.parameters, offset=offset, factor=factor)


def _moments(law: Distribution, reach: float) -> tuple[float, float]:
    """The mean and the sd, within `reach` normal scores of the median."""
    if set(law.parameters) == {"mean", "sd"}:
        return law.parameters["mean"], law.parameters["sd"]
    u = np.linspace(-reach, reach, 2049)
    x, weights = law.from_normal(u), np.exp(log_phi(u))
    mean = float(np.average(x, weights=weights))
    return mean, float(np.sqrt(np.average((x - mean) ** 2, weights=weights)))
