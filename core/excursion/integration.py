"""Integration points drawn in proportion to an integrand, however thin its support.

Uniform points miss a sharp boundary. These start uniform and close in on it by sequential Monte
Carlo: raise the power of the integrand as far as the points can follow, resample, and move.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Indices
from core.designs import sobol

_SURVIVING_SHARE = 0.125  # the effective share of the points that each stage keeps
_STAGES = 6
_MOVES = 2
_STEP_RANGE = np.log(1e-4), np.log(0.3)  # boundaries are long one way and thin the other


@dataclass(frozen=True)
class Quadrature:
    """∫ f ≈ Σ weights · f(points) over the unit cube."""

    points: Array
    weights: Array


def importance_points(
    log_integrand: Callable[[Array], Array], dimension: int, count: int, rng: np.random.Generator
) -> Quadrature:
    population = 8 * count
    points = sobol(population, dimension, rng)
    logs = log_integrand(points)
    power, log_mass = 0.0, 0.0
    for stage in range(_STAGES):
        step = _largest_step(logs, 1 - power)
        power += step
        shares = np.exp(step * (logs - logs.max()))
        log_mass += step * logs.max() + np.log(shares.mean())
        last = power >= 1 - 1e-9 or stage == _STAGES - 1
        kept = _resample(shares, count if last else population, rng)
        points, logs = points[kept], logs[kept]
        if last:
            break
        for _ in range(_MOVES):
            points, logs = _move(points, logs, log_integrand, power, rng)
    return Quadrature(points, np.exp(log_mass - power * logs) / count)


def _largest_step(logs: Array, limit: float) -> float:
    """The power, up to `limit`, at which enough points still carry weight."""
    shifted, step = logs - logs.max(), limit
    while step > 1e-18:
        shares = np.exp(step * shifted)
        if shares.sum() ** 2 >= _SURVIVING_SHARE * len(logs) * (shares @ shares):
            break
        step /= 2
    return step


def _resample(shares: Array, count: int, rng: np.random.Generator) -> Indices:
    """Systematic resampling, which adds the least noise."""
    totals = np.cumsum(shares)
    marks: Array = (np.arange(count) + rng.random()) / count * totals[-1]
    return np.searchsorted(totals, marks)


def _move(
    points: Array,
    logs: Array,
    log_integrand: Callable[[Array], Array],
    power: float,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """One Metropolis step, reflected at the faces so that it stays symmetric."""
    sizes = np.exp(rng.uniform(*_STEP_RANGE, (len(points), 1)))
    proposals = 1 - np.abs((points + sizes * rng.standard_normal(points.shape)) % 2 - 1)
    proposed = log_integrand(proposals)
    accepted = -rng.standard_exponential(len(points)) < power * (proposed - logs)
    return np.where(accepted[:, None], proposals, points), np.where(accepted, proposed, logs)
