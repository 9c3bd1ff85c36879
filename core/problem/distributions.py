"""Inputs' probability distributions, in the parameters that engineers quote."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import ndtr

from core.arrays import Array
from core.fast import cached_property


def _lognormal(mean: float, sd: float) -> Any:
    spread = np.sqrt(np.log1p(np.square(sd / mean)))
    return stats.lognorm(spread, scale=mean * np.exp(-(spread**2) / 2))


def _gumbel(mean: float, sd: float) -> Any:
    scale = sd * np.sqrt(6) / np.pi
    return stats.gumbel_r(mean - np.euler_gamma * scale, scale)


_FAMILIES: dict[str, Callable[..., Any]] = {
    "normal": lambda mean, sd: stats.norm(mean, sd),
    "lognormal": _lognormal,
    "gumbel": _gumbel,
    "weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
    "uniform": lambda lower, upper: stats.uniform(lower, upper - lower),
    "truncated_normal": lambda mean, sd, lower, upper: stats.truncnorm(
        (lower - mean) / sd, (upper - mean) / sd, mean, sd
    ),
    "beta": lambda alpha, beta, lower, upper: stats.beta(alpha, beta, lower, upper - lower),
    "triangular": lambda lower, mode, upper: stats.triang(
        (mode - lower) / (upper - lower), lower, upper - lower
    ),
}
# Where quantiles are tabled. Φ rounds to 1 just past the end.
_SCORES = np.linspace(-8, 8, 4097)


@dataclass(frozen=True)
class Distribution:
    """One input's law F, as an elementwise map to and from its normal score Φ⁻¹(F(x))."""

    kind: str
    parameters: Mapping[str, float]

    @cached_property
    def _quantiles(self) -> Array:
        # Each half from its own tail, where the probabilities keep their digits.
        law, tails = _FAMILIES[self.kind](**self.parameters), ndtr(-np.abs(_SCORES))
        return np.asarray(np.where(_SCORES < 0, law.ppf(tails), law.isf(tails)))

    def from_normal(self, scores: Array) -> Array:
        """F⁻¹(Φ(z)), from a table: some families take microseconds for each exact quantile."""
        first, last = _SCORES[0], _SCORES[-1]
        position = (scores.clip(first, last) - first) / (_SCORES[1] - first)
        cell = np.minimum(position.astype(np.intp), len(_SCORES) - 2)
        left, right = self._quantiles[cell], self._quantiles[cell + 1]
        return np.asarray(left + (position - cell) * (right - left))

    def to_normal(self, x: Array) -> Array:
        """Φ⁻¹(F(x)), held within the table's range."""
        return np.interp(x, self._quantiles, _SCORES)
