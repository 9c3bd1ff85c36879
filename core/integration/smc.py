"""Integration points drawn in proportion to an integrand, however thin or rare its support.

Plain draws miss a sharp boundary or a far tail, so a population closes in by sequential Monte
Carlo. It first descends the distance to the support, as subset simulation does, then raises the
power of the integrand. Each stage goes as far as enough points can follow, resamples them and moves
them. Sources: Au and Beck (2001); Bect, Li and Vazquez (2017).
"""

import numpy as np
from numpy.random import Generator

from core.arrays import Array, Indices, Mask
from core.constants import POPULATION
from core.integration.integrand import Integrand, Quadrature, normal_points

_SURVIVING_SHARE = 0.125  # of the points, in each stage
_STAGES = 14  # of descent, which reach a measure of 1e-12. Half as many raise the power.
_ACCEPTANCE = 0.3  # the rate that the size of the moves aims at


def importance_points(
    integrand: Integrand, dimension: int, count: int, rng: Generator, size: int = POPULATION
) -> Quadrature:
    """`count` points, from a population of `size`."""
    population = _Population(integrand, normal_points(size, dimension, rng), rng)
    for _ in range(_STAGES):
        level = float(np.quantile(population.distances, _SURVIVING_SHARE, method="lower"))
        stalled, population.level = level > 0.99 * population.level, level
        if level == 0 or stalled:
            break
        population.select(population.distances <= level, size)
        population.move()
    for stages_left in reversed(range(_STAGES // 2)):
        within = population.distances <= population.level
        highest = population.logs[within].max()
        step = _largest_step(population.logs[within] - highest, 1 - population.power)
        last = step == 1 - population.power or not stages_left
        population.power += step
        population.log_mass += step * highest
        shares = within * np.exp(step * (population.logs - highest).clip(max=0))
        population.select(shares, count if last else size)
        if last:
            break
        population.move()
    weights = np.exp(population.log_mass - population.power * population.logs) / count
    return Quadrature(population.points, weights)


def resample(shares: Array | Mask, count: int, rng: Generator) -> Indices:
    """Systematically, which adds the least noise."""
    totals = np.cumsum(shares)
    marks: Array = (np.arange(count) + rng.random()) / count * totals[-1]
    return np.searchsorted(totals, marks)


class _Population:
    """Draws from φ(z) · integrand^power on {distance ≤ level}, whose mass is tracked."""

    def __init__(self, integrand: Integrand, points: Array, rng: Generator) -> None:
        self._integrand, self._rng, self._step = integrand, rng, 0.5
        values = integrand(points)
        self.points, self.logs, self.distances = points, values.log, values.distance
        self.level, self.power, self.log_mass = np.inf, 0.0, 0.0

    def select(self, shares: Array | Mask, count: int) -> None:
        self.log_mass += np.log(shares.mean())
        kept = resample(shares, count, self._rng)
        self.points, self.logs = self.points[kept], self.logs[kept]
        self.distances = self.distances[kept]

    def move(self) -> None:
        """Two Crank–Nicolson steps, which keep φ. Sizes vary, as boundaries are long and thin."""
        rng, shape = self._rng, self.points.shape
        for _ in range(2):
            sizes = np.minimum(self._step * np.exp(rng.standard_normal((shape[0], 1))), 1)
            points = np.sqrt(1 - sizes**2) * self.points + sizes * rng.standard_normal(shape)
            values = self._integrand(points)
            taken = -rng.standard_exponential(shape[0]) < self.power * (values.log - self.logs)
            taken &= values.distance <= self.level
            self.points[taken], self.logs[taken] = points[taken], values.log[taken]
            self.distances[taken] = values.distance[taken]
            self._step *= max(_SURVIVING_SHARE, float(taken.mean()) / _ACCEPTANCE)


def _largest_step(logs: Array, step: float) -> float:
    """The power, up to `step`, at which enough points still carry weight. No log is above 0."""
    while step > 1e-18:
        shares = np.exp(step * logs)
        if shares.sum() ** 2 >= 2 * _SURVIVING_SHARE * len(logs) * (shares @ shares):
            break
        step /= 2
    return step
