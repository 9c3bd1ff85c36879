"""The problems: test functions on seeded designs, and tables of real simulator runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import uqtestfuns
from scipy.stats import qmc

from testbed import functions

TEST_POINTS = 1000


@dataclass(frozen=True)
class Split:
    x: np.ndarray
    y: np.ndarray
    test_x: np.ndarray
    test_y: np.ndarray


@dataclass(frozen=True)
class Problem:
    name: str
    splits: list[Split]
    noisy: bool = False
    function: Callable | None = None


def sampled(name, function, dimension, size, designs):
    def split(seed):
        rng = np.random.default_rng([seed, dimension, size])
        x, test_x = (qmc.LatinHypercube(dimension, rng=rng).random(n) for n in (size, TEST_POINTS))
        return Split(x, function(x), test_x, function(test_x))

    return Problem(name, [split(seed) for seed in range(designs)], function=function)


def from_library(name, *arguments):
    """A function of `uqtestfuns` on the box that holds 99.8% of each input, and its dimension."""
    function = getattr(uqtestfuns, name)(*arguments)
    marginals = function.prob_input.marginals
    lower, upper = np.array([item.icdf(np.array([0.001, 0.999])) for item in marginals]).T
    return (lambda u: function(lower + u * (upper - lower))), len(marginals)


def _library_problem(name, *arguments):
    function, dimension = from_library(name, *arguments)
    designs = 10 if dimension <= 3 else 5
    return sampled(name, function, dimension, max(20, 10 * dimension), designs)


def paper(designs=(20, 20, 8, 5, 5, 3)):
    """Table 2 of Luo, Qiu and Zhang (2019), whose own numbers of designs are `PAPER_DESIGNS`."""
    table = [
        ("Branin", functions.branin, 2, 12),
        ("Hartmann-3", functions.hartmann3, 3, 20),
        ("Hartmann-6", functions.hartmann6, 6, 56),
        ("Dette-Pepelyshev", functions.dette_pepelyshev, 8, 90),
        ("Griewank", functions.griewank, 8, 90),
        ("Dixon-Price", functions.dixon_price, 12, 182),
    ]
    return [sampled(*row, count) for row, count in zip(table, designs, strict=True)]


PAPER_DESIGNS = (1000, 500, 100, 30, 30, 15)


def development():
    """With the paper's six, the functions on which `auto`'s pool and constants were chosen."""
    names = "Borehole Piston OTLCircuit Friedman6D Franke1 Franke3 Ishigami RobotArm DetteExp"
    sized = [("Ackley", 3), ("GenzCornerPeak", 4), ("SobolG", 4)]
    return [_library_problem(*row) for row in [(name,) for name in names.split()] + sized]


def set_aside():
    """Chosen before any tuning, and not run until it was over."""
    names = (
        "WingWeight DampedOscillator UndampedOscillator Flood SolarCell Sulfur "
        "LimNonPoly Cheng2D Franke2 McLainS3 DetteCurved"
    )
    sized = [("Rosenbrock", 4)]
    return [_library_problem(*row) for row in [(name,) for name in names.split()] + sized]


def tables(folder):
    def read(name):
        return np.genfromtxt(folder / f"{name}.csv", delimiter=",", skip_header=1)

    def split(x, y, train):
        return Split(x[train], y[train], x[~train], y[~train])

    train, test = read("irsn5d_train"), read("irsn5d_test")
    problems = [Problem("IRSN keff", [Split(train[:, :5], train[:, 5], test[:, :5], test[:, 5])])]

    wing = read("crm_wing_rans")
    x = (wing[:, :2] - wing[:, :2].min(axis=0)) / np.ptp(wing[:, :2], axis=0)
    folds = np.random.default_rng(0).permutation(len(x)) % 7
    for name, y in zip(["cd", "cl", "cmx", "cmy", "cmz"], wing[:, 2:].T, strict=True):
        problems.append(Problem(f"CRM wing {name}", [split(x, y, folds != k) for k in range(7)]))

    # Split by point, so that no test row repeats a training row's inputs.
    orders = read("ato_sequential")
    x, point = (orders[:, :8] - 1) / 19, np.unique(orders[:, :8], axis=0, return_inverse=True)[1]
    sixths = np.random.default_rng(0).permutation(point.max() + 1)[point] % 6
    splits = [split(x, orders[:, 8], sixths == k) for k in range(2)]
    return [*problems, Problem("ATO profit", splits, noisy=True)]
