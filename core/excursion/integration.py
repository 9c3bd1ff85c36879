"""Integration points drawn in proportion to an integrand, however thin or rare its support.

The measure is the standard normal. Plain draws miss a sharp boundary or a far tail, so a population
closes in by sequential Monte Carlo. It first descends a distance to the support, as subset
simulation does, then raises the power of the integrand. Each stage goes as far as enough points can
follow, resamples them and moves them. The integrand alone is a poor guide from afar, because it
rewards wherever σ happens to be large.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from core.arrays import Array, Indices, Mask
from core.designs import sobol

_SURVIVING_SHARE = 0.125  # the effective share of the points that each stage keeps
_DESCENTS, _RAISES = 14, 6
_MOVES = 2
_FIRST_STEP = 0.5
_ACCEPTANCE = 0.3
_SUPPORT = 4.0  # standard deviations, past which the model's tails are not trusted to matter


class Reading(NamedTuple):
    distance: Array  # from the integrand's support, and 0 within it
    log: Array


Integrand = Callable[[Array], Reading]


def everywhere(points: Array) -> Reading:
    """The integrand 1."""
    return Reading(*np.zeros((2, len(points))))


def distance_past(gap: Array, sd: Array, span: float) -> Array:
    """How far `gap` exceeds what the uncertainty could explain, as a share of the output's span."""
    return np.asarray(np.maximum(gap - _SUPPORT * sd, 0) / span)


@dataclass(frozen=True)
class Quadrature:
    """E[f] ≈ Σ weights · f(points)"""

    points: Array
    weights: Array


def normal_points(count: int, dimension: int, rng: np.random.Generator) -> Array:
    return ndtri(sobol(count, dimension, rng) + 2.0**-31)


def resample(shares: Array | Mask, count: int, rng: np.random.Generator) -> Indices:
    """Systematically, which adds the least noise."""
    totals = np.cumsum(shares)
    marks: Array = (np.arange(count) + rng.random()) / count * totals[-1]
    return np.searchsorted(totals, marks)


def importance_points(
    integrand: Integrand, dimension: int, count: int, rng: np.random.Generator, size: int = 4096
) -> Quadrature:
    """`count` points, from a population of `size`."""
    population = _Population(integrand, normal_points(size, dimension, rng), rng)
    for _ in range(_DESCENTS):
        level = float(np.quantile(population.distances, _SURVIVING_SHARE, method="lower"))
        if level == 0 or level > 0.99 * population.level:
            break
        population.level = level
        population.select(population.distances <= level, size)
        population.move()
    else:
        level = population.level
    population.level = level
    for stage in range(_RAISES):
        within = population.distances <= level
        logs = population.logs - population.logs[within].max()
        step = _largest_step(logs[within], 1 - population.power)
        population.power += step
        population.log_mass += step * population.logs[within].max()
        last = population.power >= 1 - 1e-9 or stage == _RAISES - 1
        population.select(within * np.exp(step * logs.clip(max=0)), count if last else size)
        if last:
            break
        population.move()
    weights = np.exp(population.log_mass - population.power * population.logs) / count
    return Quadrature(population.points, weights)


class _Population:
    """Draws from φ(z) · integrand^power on {distance ≤ level}, whose mass is tracked."""

    def __init__(self, integrand: Integrand, points: Array, rng: np.random.Generator) -> None:
        self._integrand, self._rng, self._step = integrand, rng, _FIRST_STEP
        self.points, (self.distances, self.logs) = points, integrand(points)
        self.level, self.power, self.log_mass = np.inf, 0.0, 0.0

    def select(self, shares: Array | Mask, count: int) -> None:
        self.log_mass += np.log(shares.mean())
        kept = resample(shares, count, self._rng)
        self.points, self.distances, self.logs = (
            self.points[kept],
            self.distances[kept],
            self.logs[kept],
        )

    def move(self) -> None:
        """Crank–Nicolson steps keep φ. Their sizes vary, because boundaries are long and thin."""
        rng, shape = self._rng, self.points.shape
        for _ in range(_MOVES):
            sizes = np.minimum(self._step * np.exp(rng.standard_normal((shape[0], 1))), 1)
            points = np.sqrt(1 - sizes**2) * self.points + sizes * rng.standard_normal(shape)
            distances, logs = self._integrand(points)
            taken = -rng.standard_exponential(shape[0]) < self.power * (logs - self.logs)
            taken &= distances <= self.level
            self.points[taken], self.logs[taken] = points[taken], logs[taken]
            self.distances[taken] = distances[taken]
            self._step *= max(0.1, float(taken.mean()) / _ACCEPTANCE)


def _largest_step(logs: Array, limit: float) -> float:
    """The power, up to `limit`, at which enough points still carry weight."""
    shifted, step = logs - logs.max(), limit
    while step > 1e-18:
        shares = np.exp(step * shifted)
        if shares.sum() ** 2 >= 2 * _SURVIVING_SHARE * len(logs) * (shares @ shares):
            break
        step /= 2
    return step
