"""Tunes a co-Kriging. `cokriging` defines the symbols, and `core.gp.likelihood` has the formulas.

θ holds the logarithms of g's d + 1 length scales, of σ², of three variances of its quadratic trend
over σ² (the inputs; their products with m; their products with each other), and of the noise
variance. The term in m itself has a wide prior, so the data alone say how far the levels agree.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from limen_core.arrays import Array
from limen_core.fidelity.cokriging import Below, CoKriging, error_covariance
from limen_core.gp.descent import NOISE_COST, descend, split_normal
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kernels import KERNELS
from limen_core.gp.structures import ROUGH
from limen_core.gp.system import System, smallest_nugget
from limen_core.gp.trend import Trend
from limen_core.problem.samples import Samples

TREND = Trend(degree=2, pairs=True)
_USUAL_GAP = 0.1  # between two levels, as a share of the values' standard deviation
_VARIANCE_SD = 3.0  # of each log variance: a standard deviation is known within a factor of 20
_NO_TREND = 1e-4  # as a share of σ²
_HELD_SD = 0.25  # of the logarithm of a parameter that is to stay near its mode
_STOP: Any = {"ftol": 0, "gtol": 0.02, "maxfun": 60, "maxls": 6}


class Tuned(NamedTuple):
    prior: Hyperparameters
    rho: float
    cost: float  # as a `Candidate`'s, in the unit of the samples that were given


def tune(below: Below, samples: Samples, kernel: str, length_scales: Array) -> Tuned:
    """The local optimum near `length_scales` (d,), which are also the mode of their prior.

    A quadratic or a long length scale can pass through a few results, whatever the gap is like. So
    a rough kernel is kept rough: it has no trend but m, and its length scales stay near the mode.
    """
    lifted = below.lift(samples.points)
    m, y = lifted.inputs[:, -1], samples.values
    spread = float(np.std(y))
    # If m barely varies over these samples, it can explain little of what y does.
    steepest = spread / max(float(np.std(m)), 0.02)
    rho = float(np.mean((m - m.mean()) * (y - y.mean())) * (steepest / spread) ** 2)
    error = error_covariance(below, lifted)
    objective = _Objective(samples, lifted.inputs, rho**2 * error, kernel, steepest)
    shares = np.full(3, _NO_TREND if objective.is_rough else 1.0)
    modes = np.log(np.r_[length_scales, 1, (_USUAL_GAP * spread) ** 2, shares, spread**2])
    theta = modes - 10 * np.eye(len(modes))[-1]  # the noise starts low
    for _ in range(2):  # the hyperparameters and ρ, in turn
        cost, theta = objective.minimise(theta, modes)
        prior = objective.decode(theta)
        used, rho = abs(rho), CoKriging.above(below, samples, prior, rho).slope_along_below()
        if abs(rho - used) < 0.2 * rho:
            break
        objective = replace(objective, inherited=rho**2 * error)
    return Tuned(prior, rho, cost)


@dataclass(frozen=True)
class _Objective:
    """The negative log posterior of θ, with its gradient."""

    samples: Samples
    inputs: Array  # of g, (n, d + 1)
    inherited: Array  # ρ² C, (n, n)
    kernel: str
    steepest: float  # the prior's standard deviation for the slope along m

    @property
    def is_rough(self) -> bool:
        return self.kernel == ROUGH.kernel

    def decode(self, theta: Array) -> Hyperparameters:
        scales, (variance, *shares, noise) = np.exp(theta[:-5]), np.exp(theta[-5:]).tolist()
        terms = shares @ _groups(len(scales))
        terms[2 * len(scales) - 2] = (self.steepest / 2) ** 2 / variance  # T₁(m) = 2m − 1
        nugget = noise / variance / (1 + terms.sum()) + smallest_nugget(len(self.samples))
        return Hyperparameters(self.kernel, scales, nugget, TREND, terms, variance=variance)

    def likelihood(self, theta: Array) -> tuple[float, Array]:
        """−log L and its gradient, from d(−log L) = ½ Σ W dK / σ², with W = P − ααᵀ / σ²."""
        prior, samples = self.decode(theta), self.samples
        variance, noise = np.exp(theta[[-5, -1]])
        scaled, features = prior.scaled(self.inputs), prior.features(self.inputs)
        upper, by_points = KERNELS[self.kernel].differentiate(scaled)
        system = System.solve(
            upper + features @ features.T + self.inherited / variance, samples, prior
        )
        eta = prior.nugget * prior.amplitude
        value = np.log(system.factor.diagonal()).sum() + 0.5 * (
            system.freedom * np.log(variance)
            + system.misfit / variance
            + np.log(system.level_precision)
            + samples.repeats * np.log(eta)
        )
        half = np.triu(system.precision().T - np.outer(system.alpha, system.alpha / variance))
        half[np.diag_indices_from(half)] /= 2
        by_scales = -np.vecdot(by_points(half), scaled.T)
        by_shares = (_groups(len(by_scales)) > 0) @ np.vecdot(features.T, (half @ features).T)
        by_noise = (half.diagonal() / samples.counts)[~samples.declared].sum() * eta
        by_noise += (samples.repeats - samples.scatter.sum() / (eta * variance)) / 2
        by_variance = np.vdot(half, upper) + by_shares.sum()
        by_noise *= noise / (eta * variance)
        return value, np.concatenate([by_scales, [by_variance], by_shares, [by_noise]])

    def minimise(self, start: Array, modes: Array) -> tuple[float, Array]:
        count = len(modes) - 5
        # A long length scale only says that an input matters little, so that side is wider.
        others = np.r_[np.full(4, _VARIANCE_SD), np.inf]
        below, above = np.r_[np.ones(count), others], np.r_[np.full(count, 2.0), others]
        if self.is_rough:
            above[:count] = above[-4:-1] = _HELD_SD
        tilt = NOISE_COST * np.eye(len(modes))[-1]
        strides = np.r_[np.ones(count), np.full(5, 2.0)]

        def cost(theta: Array) -> tuple[float, Array]:
            value, gradient = self.likelihood(theta)
            penalty, pulls = split_normal(theta, modes, below, above, tilt)
            return value + penalty, gradient + pulls

        lowest, highest = np.r_[[-5] * count, [-24] * 4, -32], np.r_[[7] * count, [16] * 4, 2]
        bounds = np.transpose([modes + lowest, modes + highest])
        least, theta = descend(cost, start, bounds, strides, len(self.samples), _STOP)
        return least + 4 / 2, theta  # as in any Kriging, each optional parameter costs ½


@cache
def _groups(inputs: int) -> Array:
    """Each trend term's share of each of the three variances, (3, terms). m is the last input."""
    second = np.triu_indices(inputs, 1)[1]
    group = np.r_[np.tile([0, 2], inputs - 1), -1, 1, np.where(second == inputs - 1, 1, 2)]
    members = np.equal.outer(range(3), group)
    return np.asarray(members / members.sum(axis=1, keepdims=True))
