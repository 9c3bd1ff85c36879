"""Standard problems of minimisation. Each gives its objective, and then what must be at most 0."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import cos, pi, sin, sqrt
from scipy.optimize import minimize
from scipy.stats import qmc

from testbed import functions


@dataclass(frozen=True)
class Problem:
    name: str
    formulas: Callable
    bounds: list[tuple[float, float]]
    set_aside: bool = False  # listed before any tuning, and not run until it was over

    @property
    def dimension(self):
        return len(self.bounds)

    @property
    def constraints(self):
        return self._survey[1].shape[1] - 1

    def __call__(self, u):
        """(m, 1 + constraints), at points of the unit cube."""
        lower, upper = np.transpose(self.bounds)
        return np.column_stack(self.formulas(*(lower + np.atleast_2d(u) * (upper - lower)).T))

    def regret(self, y):
        """Of the best feasible result, as a share of the objective's range. With none, it is 1."""
        feasible = y[(y[:, 1:] <= 0).all(axis=1), 0]
        gap = feasible.min(initial=np.inf) - self.optimum
        return float(np.clip(gap / np.ptp(np.append(self._survey[1][:, 0], self.optimum)), 0, 1))

    @cached_property
    def optimum(self):
        """By SLSQP on the formulas, from the best points of a survey."""
        u, y = self._survey
        sizes = np.median(np.abs(y), axis=0)
        order = np.lexsort([y[:, 0], (y[:, 1:] / sizes[1:]).clip(min=0).sum(axis=1)])
        limits = {"type": "ineq", "fun": lambda u: -(self(u)[0] / sizes)[1:]}
        settings = {"bounds": [(0, 1)] * self.dimension, "tol": 1e-12, "method": "SLSQP"}
        settings["constraints"] = [limits] * bool(self.constraints)
        ends = [minimize(lambda u: self(u)[0, 0] / sizes[0], s, **settings) for s in u[order[:12]]]
        found = self(np.array([end.x for end in ends]))
        return float(found[(found[:, 1:] <= 1e-8 * sizes[1:]).all(axis=1), 0].min())

    @cached_property
    def _survey(self):
        u = qmc.Sobol(self.dimension, rng=0).random_base2(16)
        return u, self(u)


def _gramacy(a, b):
    return a + b, 1.5 - a - 2 * b - sin(2 * pi * (a**2 - 2 * b)) / 2, a**2 + b**2 - 1.5


def _gardner(a, b):
    return sin(a) + b, sin(a) * sin(b) + 0.95


def _g04(a, b, c, d, e):
    u = 85.334407 + 0.0056858 * b * e + 0.0006262 * a * d - 0.0022053 * c * e
    v = 80.51249 + 0.0071317 * b * e + 0.0029955 * a * b + 0.0021813 * c**2
    w = 9.300961 + 0.0047026 * c * e + 0.0012547 * a * c + 0.0019085 * c * d
    cost = 5.3578547 * c**2 + 0.8356891 * a * e + 37.293239 * a - 40792.141
    return cost, u - 92, -u, v - 110, 90 - v, w - 25, 20 - w


def _g06(a, b):
    rings = 100 - (a - 5) ** 2 - (b - 5) ** 2, (a - 6) ** 2 + (b - 5) ** 2 - 82.81
    return (a - 10) ** 3 + (b - 20) ** 3, *rings


def _g08(a, b):
    waves = sin(2 * pi * a) ** 3 * sin(2 * pi * b)
    return -waves / (a**3 * (a + b)), a**2 - b + 1, 1 - a + (b - 4) ** 2


def _g24(a, b):
    first = -2 * a**4 + 8 * a**3 - 8 * a**2 + b - 2
    return -a - b, first, -4 * a**4 + 32 * a**3 - 88 * a**2 + 96 * a + b - 36


def _truss(a, b):
    shared = sqrt(2) * a**2 + 2 * a * b
    stresses = (sqrt(2) * a + b) / shared, b / shared, 1 / (a + sqrt(2) * b)
    return 100 * (2 * sqrt(2) * a + b), *(stress - 1 for stress in stresses)


def _spring(wire, coil, turns):
    shear = (4 * coil**2 - wire * coil) / (12566 * (coil * wire**3 - wire**4))
    return (
        (turns + 2) * coil * wire**2,
        1 - coil**3 * turns / (71785 * wire**4),
        shear + 1 / (5108 * wire**2) - 1,
        1 - 140.45 * wire / (coil**2 * turns),
        (wire + coil) / 1.5 - 1,
    )


def _vessel(shell, head, radius, length):
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    cost += shell**2 * (3.1661 * length + 19.84 * radius)
    volume = pi * radius**2 * (length + 4 / 3 * radius)
    return cost, 0.0193 * radius - shell, 0.00954 * radius - head, 1 - volume / 1296000


def _welded_beam(weld, length, height, width):
    arm = sqrt(length**2 + (weld + height) ** 2) / 2
    inertia = 2 * sqrt(2) * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4)
    direct, twist = 6000 / (sqrt(2) * weld * length), 6000 * (14 + length / 2) * arm / inertia
    return (
        1.10471 * weld**2 * length + 0.04811 * height * width * (14 + length),
        sqrt(direct**2 + direct * twist * length / arm + twist**2) - 13600,
        504000 / (width * height**2) - 30000,
        weld - width,
        2.1952 / (height**3 * width) - 0.25,
        6000 - 102372.4 * (1 - 0.0282346 * height) * height * width**3,
    )


def _hartmann_in_a_ball(*x):
    return functions.hartmann6(np.column_stack(x)), np.linalg.norm(x, axis=0) - 0.9


CONSTRAINED = [
    Problem("Gramacy", _gramacy, [(0, 1)] * 2),
    Problem("Gardner", _gardner, [(0, 6)] * 2),
    Problem("G06", _g06, [(13, 100), (0, 100)]),
    Problem("G24", _g24, [(0, 3), (0, 4)]),
    Problem("Spring", _spring, [(0.05, 0.2), (0.25, 1.3), (2, 15)]),
    Problem("G04", _g04, [(78, 102), (33, 45), *[(27, 45)] * 3], True),
    Problem("G08", _g08, [(0.5, 10)] * 2, True),
    Problem("Truss", _truss, [(0.01, 1)] * 2, True),
    Problem("Vessel", _vessel, [(0.0625, 6.1875)] * 2 + [(10, 200)] * 2, True),
    Problem("Welded beam", _welded_beam, [(0.125, 2), (0.1, 10), (0.1, 10), (0.1, 2)], True),
    Problem("Hartmann-6 in a ball", _hartmann_in_a_ball, [(0, 1)] * 6, True),
]


def _free(name, function, bounds, set_aside=False):
    return Problem(name, lambda *x: [function(np.column_stack(x))], bounds, set_aside)


def _camel(x):
    a, b = x.T
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2


def _ackley(x):
    funnel = np.exp(-0.2 * sqrt(np.mean(x**2, axis=1)))
    return -20 * funnel - np.exp(cos(2 * pi * x).mean(axis=1))


def _levy(x):
    w = 1 + (x - 1) / 4
    middle = ((w[:, :-1] - 1) ** 2 * (1 + 10 * sin(pi * w[:, :-1] + 1) ** 2)).sum(axis=1)
    return sin(pi * w[:, 0]) ** 2 + middle + (w[:, -1] - 1) ** 2 * (1 + sin(2 * pi * w[:, -1]) ** 2)


def _michalewicz(x):
    return -(sin(x) * sin(np.arange(1, x.shape[1] + 1) * x**2 / pi) ** 20).sum(axis=1)


def _styblinski_tang(x):
    return (x**4 - 16 * x**2 + 5 * x).sum(axis=1) / 2


UNCONSTRAINED = [
    _free("Branin", functions.branin, [(0, 1)] * 2),
    _free("Camel", _camel, [(-3, 3), (-2, 2)]),
    _free("Hartmann-3", functions.hartmann3, [(0, 1)] * 3),
    _free("Ackley-2", _ackley, [(-5, 10)] * 2),
    _free("Michalewicz-2", _michalewicz, [(0, pi)] * 2, True),
    _free("Levy-3", _levy, [(-10, 10)] * 3, True),
    _free("Styblinski-Tang-4", _styblinski_tang, [(-5, 5)] * 4, True),
    _free("Hartmann-6", functions.hartmann6, [(0, 1)] * 6, True),
]
