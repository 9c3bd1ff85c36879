"""Reliability-based design problems whose optima follow from a closed form or from quadrature.

The limit is on the probability that any condition fails, where some papers set one for each.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from limen_core.goals.event import Condition, Event
from limen_core.goals.robust.best_design import BestDesign
from limen_core.goals.robust.chance import Chance
from limen_core.problem.distributions import Distribution
from limen_core.problem.uncertainty import Tolerance
from testbed.robust import bounded, law, uncertainty_of


@dataclass(frozen=True)
class DesignProblem:
    """The least mean of the first output, given that the others are all positive often enough."""

    function: Callable  # from x (m, inputs) to y (m, outputs)
    inputs: list[dict]
    limit: float  # on the probability of failure
    cost: Callable  # the first output's mean, of one design
    failure_probability: Callable  # of one design
    near_optimum: tuple
    scatter: float = 0.0  # the sd of every design input

    def goal(self):
        deviation = Distribution("normal", {"mean": 0, "sd": self.scatter})
        columns = range(len(self.near_optimum) if self.scatter else 0)
        uncertainty = uncertainty_of(self.inputs, [Tolerance(j, deviation) for j in columns])
        outputs = self.function(np.ones((1, len(self.inputs)))).shape[1]
        event = Event([Condition(j, 0, np.inf) for j in range(1, outputs)])
        reliable = Chance(event, uncertainty, "unknown", 1 - self.limit, at_least=True)
        return BestDesign(uncertainty, 0, 1, reliable)

    @cached_property
    def least_cost(self):
        start = np.array(self.near_optimum)

        def reserve(ratios):
            return ndtri(self.limit) - ndtri(self.failure_probability(start * ratios))

        found = minimize(
            lambda ratios: self.cost(start * ratios) / self.cost(start),
            np.ones(len(start)),
            method="SLSQP",
            constraints={"type": "ineq", "fun": reserve},
            options={"eps": 1e-5, "ftol": 1e-8},
        )
        return self.cost(start * found.x)


def _by_directions(function, scatter, design):
    """With two normal inputs: the chance of being past the first failure along each of 720 rays."""
    angles, radii = np.linspace(0, 2 * np.pi, 720, endpoint=False), np.linspace(0, 7, 141)
    rays = np.c_[np.cos(angles), np.sin(angles)]
    x = design + scatter * radii[:, None, None] * rays
    g = function(x.reshape(-1, 2))[:, 1:].min(axis=1).reshape(len(radii), -1)
    if g[0, 0] <= 0:
        return 1.0
    failing = np.flatnonzero((g <= 0).any(axis=0))
    first = (g <= 0).argmax(axis=0)[failing]
    before, after = g[first - 1, failing], g[first, failing]
    reach = radii[first - 1] + radii[1] * before / (before - after)
    return np.exp(-(reach**2) / 2).sum() / len(rays)


def _three_limits(x):
    """Youn and Choi (2004)."""
    a, b = x.T
    second = (a + b - 5) ** 2 / 30 + (a - b - 12) ** 2 / 120 - 1
    return np.c_[a + b, a**2 * b / 20 - 1, second, 80 / (a**2 + 8 * b + 5) - 1]


def _wavy(x):
    """Lee and Jung (2008)."""
    a, b = x.T
    wave = -a * np.sin(4 * a) - 1.1 * b * np.sin(2 * b)
    return np.c_[(a - 3.7) ** 2 + (b - 4) ** 2, wave, a + b - 3]


def _cantilever(x):
    """The stress limit of Wu et al. (2001), which is linear in three normal inputs."""
    w, t, sideways, downwards, strength = x.T
    return np.c_[w * t, strength - 600 * (downwards / t + sideways / w) / (w * t)]


def _cantilever_fails(design):
    w, t = design
    slopes = np.array([-600 / (w**2 * t), -600 / (w * t**2), 1])
    return ndtr(-slopes @ [500, 1000, 40000] / np.linalg.norm(slopes * [100, 100, 2000]))


_SERVICE_LOAD = 1.4622e6
_COLUMN = {"fixity": (0.6, 0.06, 1), "modulus": (1e4, 500, 1), "length": (3000, 30, -2)}


def _column(x):
    """Buckling about either axis, with log-normal inputs (Dubourg, Sudret and Bourinet, 2011)."""
    b, h, fixity, modulus, length = x.T
    load = fixity * np.pi**2 * modulus * b * h / (12 * length**2)
    return np.c_[b * h, load * h**2 - _SERVICE_LOAD, load * b**2 - _SERVICE_LOAD]


def _column_fails(design):
    means, sds, powers = np.transpose(list(_COLUMN.values()))
    variances = np.log1p((sds / means) ** 2)
    inertia = np.prod(design) * min(design) ** 2 / 12
    centre = powers @ (np.log(means) - variances / 2) + np.log(np.pi**2 * inertia / _SERVICE_LOAD)
    return ndtr(-centre / np.sqrt(powers**2 @ variances))


def _with_tolerances(function, inputs, limit, near_optimum, scatter, excess=0.0):
    def cost(design):
        return function(np.array([design]))[0, 0] + excess

    fails = partial(_by_directions, function, scatter)
    return DesignProblem(function, inputs, limit, cost, fails, near_optimum, scatter)


_LOADS = [law("normal", mean=m, sd=sd) for m, sd in [(500, 100), (1000, 100), (40000, 2000)]]
_MATERIAL = [law("lognormal", mean=mean, sd=sd) for mean, sd, _ in _COLUMN.values()]
PROBLEMS = {
    "three_limits": _with_tolerances(_three_limits, [bounded(0, 10)] * 2, 1e-4, (3.6, 3.7), 0.3),
    "wavy": _with_tolerances(
        _wavy, [bounded(0, 3.7), bounded(0, 4)], ndtr(-2), (2.82, 3.25), 0.1, 2 * 0.1**2
    ),
    "cantilever": DesignProblem(
        _cantilever, [bounded(1, 5)] * 2 + _LOADS, ndtr(-3), np.prod, _cantilever_fails, (2.4, 3.9)
    ),
    "column": DesignProblem(
        _column, [bounded(150, 350)] * 2 + _MATERIAL, 1e-6, np.prod, _column_fails, (260, 260)
    ),
}
