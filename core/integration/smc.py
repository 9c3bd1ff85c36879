"""Integration points drawn in proportion to an integrand, however thin or rare its support.

Plain draws miss a sharp boundary or a far tail, so a population closes in by sequential Monte
Carlo. It first descends the distance to the support, as subset simulation does, then raises the
power of the integrand. Each stage goes as far as enough points can follow, resamples them and moves
them. Sources: Au and Beck (2001); Bect, Li and Vazquez (2017).

A descent can follow a gentle slope past a region that begins abruptly. So each stage also takes in
draws from around the known runs, which stand for the regions that they cover well.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logsumexp

from limen_core.arrays import Array, Indices, Mask
from limen_core.constants import POPULATION
from limen_core.fast import cached_property
from limen_core.integration.integrand import Integrand, LogValues, Quadrature
from limen_core.integration.neighbourhoods import Neighbourhoods
from limen_core.problem.measure import Measure

_SURVIVING_SHARE = 0.125  # of the points, in each stage
_STAGES = 14  # of descent, which reach a measure of 1e-12. Half as many raise the power.
_ACCEPTANCE = 0.3  # the rate that the size of the moves aims at
_COVERING = 32  # draws cover a place well if each weighs less than 1 / this of the whole
_LOG_RARE = np.log(0.02)  # the population's own draws find any region that matters above this


def importance_points(
    integrand: Integrand,
    measure: Measure,
    runs: Array,
    count: int,
    rng: Generator,
    size: int = POPULATION,
) -> Quadrature:
    """`count` points z from a population of `size`, for an integrand of the models' points.

    `runs` are the x (rows, inputs) that have results.
    """
    population = _Population(integrand, measure, runs, size, rng)
    for _ in range(_STAGES):
        if not population.descend():
            break
        population.select(0.0, size)
        population.move()
    for stages_left in reversed(range(_STAGES // 2)):
        logs, rest = population.logs[population.within], 1 - population.power
        step = _largest_step(logs - logs.max(), rest) if len(logs) else 0.0
        last = step == rest or not stages_left
        population.select(step, count if last else size)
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
    """Draws from P · integrand^power on {distance ≤ level}, whose mass is tracked."""

    def __init__(
        self, integrand: Integrand, measure: Measure, runs: Array, size: int, rng: Generator
    ) -> None:
        self._integrand, self._measure, self._runs, self._rng = integrand, measure, runs, rng
        self.points, self._step = measure.draw(size, rng), 0.5
        values = self._evaluate(self.points)
        self.logs, self.distances = values.log, values.distance
        self.level, self.power, self.log_mass = np.inf, 0.0, 0.0

    @property
    def within(self) -> Mask:
        return self.distances <= self.level

    def descend(self) -> bool:
        """Lowers the level, and says whether it can go further."""
        level = float(np.quantile(self.distances, _SURVIVING_SHARE, method="lower"))
        if level > 0.99 * self.level:  # a plateau, or a dip that is not the support
            distances = self._nearby.values.distance if len(self._runs) else np.empty(0)
            if not len(lower := distances[distances < level / 2]):
                self.level = level
                return False
            level = float(np.quantile(lower, 0.5, method="lower"))
        self.level = level
        return level > 0

    def select(self, step: float, count: int) -> None:
        """Raises the power by `step`, and resamples."""
        self.power, own = self.power + step, np.flatnonzero(self.within)
        points, logs, distances = self.points[own], self.logs[own], self.distances[own]
        log_masses = self.log_mass + step * logs - np.log(len(self.points))
        if len(self._runs) and (self.log_mass < _LOG_RARE or len(own) < len(self.points) / 10):
            near = self._nearby
            kept = near.values.distance <= self.level
            points = np.vstack([points, near.points[kept]])
            logs = np.append(logs, near.values.log[kept])
            distances = np.append(distances, near.values.distance[kept])
            log_masses = self._shared(log_masses, points, logs)
        self.log_mass = float(logsumexp(log_masses))
        chosen = resample(np.exp(log_masses - self.log_mass), count, self._rng)
        self.points, self.logs, self.distances = points[chosen], logs[chosen], distances[chosen]

    def move(self) -> None:
        """Two Crank–Nicolson steps, which keep φ. Sizes vary, as boundaries are long and thin."""
        rng, shape = self._rng, self.points.shape
        for _ in range(2):
            sizes = np.minimum(self._step * np.exp(rng.standard_normal((shape[0], 1))), 1)
            points = np.sqrt(1 - sizes**2) * self.points + sizes * rng.standard_normal(shape)
            values = self._evaluate(points)
            taken = -rng.standard_exponential(shape[0]) < self.power * (values.log - self.logs)
            taken &= values.distance <= self.level
            self.points[taken], self.logs[taken] = points[taken], values.log[taken]
            self.distances[taken] = values.distance[taken]
            self._step *= max(_SURVIVING_SHARE, float(taken.mean()) / _ACCEPTANCE)

    def _shared(self, own: Array, points: Array, logs: Array) -> Array:
        """The log masses of the population's `own` points, and of the nearby draws after them.

        Either sample alone is unbiased, and so is any split of each place between the two.
        """
        weights = self._nearby.log_weights(points) + self.power * logs - np.log(self._measure.share)
        nearby = weights[len(own) :]
        whole = max(logsumexp(part) for part in (own, nearby) if len(part))
        covered = expit(whole - np.log(_COVERING) - weights).clip(1e-300, 1 - 1e-16)
        shares = np.append(1 - covered[: len(own)], covered[len(own) :])
        return np.asarray(np.append(own, nearby) + np.log(shares))

    @cached_property
    def _nearby(self) -> Neighbourhoods:
        return Neighbourhoods.around(self._runs, self._evaluate, self._measure, self._rng)

    def _evaluate(self, z: Array) -> LogValues:
        values = self._integrand(self._measure.points(z))
        return LogValues(values.log, np.where(self._measure.allows(z), values.distance, np.inf))


def _largest_step(logs: Array, step: float) -> float:
    """The power, up to `step`, at which enough points still carry weight. No log is above 0."""
    while step > 1e-18:
        shares = np.exp(step * logs)
        if shares.sum() ** 2 >= 2 * _SURVIVING_SHARE * len(logs) * (shares @ shares):
            break
        step /= 2
    return step
