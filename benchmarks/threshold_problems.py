"""Sets to find and probabilities to estimate, with their exact answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.integrate import quad
from scipy.signal import fftconvolve
from scipy.stats import norm

from limen_core.problem.domain import Domain
from testbed.functions import branin, four_branch, four_branch_at, hartmann3, hartmann6
from testbed.studies import random_inputs, standard_normals


@dataclass(frozen=True)
class SetProblem:
    function: Callable
    dimension: int
    threshold: float
    budget: int


@dataclass(frozen=True)
class ProbabilityProblem:
    function: Callable  # fails at or below 0
    domain: Domain
    exact: float
    budget: int
    tolerance: float
    seeds: int


def franke(u):
    a, b = 9 * u.T
    return (
        0.75 * np.exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4)
        + 0.75 * np.exp(-((a + 1) ** 2) / 49 - (b + 1) / 10)
        + 0.5 * np.exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4)
        - 0.2 * np.exp(-((a - 4) ** 2) - (b - 7) ** 2)
    )


def sine_limit_state(u):
    """Bichon et al.'s multimodal example."""
    a, b = 11 * u[:, 0] - 4, 11 * u[:, 1] - 3
    return 2 + np.sin(2.5 * a) - (a**2 + 4) * (b - 1) / 20


def resonance(u):
    """The gain of a damped oscillator."""
    frequency, damping, force = 0.3 + 1.4 * u[:, 0], 0.05 + 0.3 * u[:, 1], 0.5 + u[:, 2]
    return force / np.hypot(1 - frequency**2, 2 * damping * frequency)


SETS = {
    "branin10": SetProblem(branin, 2, 10, 30),
    "branin80": SetProblem(branin, 2, 80, 30),
    "fourbranch": SetProblem(four_branch, 2, 0, 50),
    "hartmann3": SetProblem(hartmann3, 3, -2, 50),
    "hartmann6": SetProblem(hartmann6, 6, -0.5, 100),
    # No choice in Limen was made by looking at these.
    "franke": SetProblem(franke, 2, 0.4, 35),
    "sine": SetProblem(sine_limit_state, 2, 0, 45),
    "resonance": SetProblem(resonance, 3, 2, 50),
}

# Each has a form that one structure or another should suit.
ABLATION = {
    "Branin": SetProblem(branin, 2, 10, 20),
    "Four-branch": SetProblem(four_branch, 2, 0, 40),
    "Hartmann-3": SETS["hartmann3"],
    "A ridge": SetProblem(lambda u: np.arctan(5 * (u @ [1, -1, 0.5, 0.8] - 0.6)), 4, 0.3, 30),
    "A sum of waves": SetProblem(lambda u: np.sin(7 * u).sum(axis=1), 3, -0.5, 35),
    "26 decades": SetProblem(lambda u: np.exp(30 * u.sum(axis=1)), 2, np.exp(15), 25),
}


def _curved_edge(along):
    return 4.9 + 0.5 * np.sin(along) + 0.02 * along**2


def curved(x):
    """A wavy boundary, turned so that it is not a sum of functions of single inputs."""
    along, across = (x @ np.array([[0.8, 0.6], [-0.6, 0.8]])).T
    return _curved_edge(along) - across


def lognormal_sum(x):
    """Rackwitz's example."""
    return 10 + 3 * 0.2 * np.sqrt(10) - x.sum(axis=1)


def _lognormal_sum_exact():
    step, spread = 1e-4, np.sqrt(np.log(1.04))
    edges = np.maximum(np.arange(-0.5, 50000) * step, 1e-9)
    one = total = np.diff(norm.cdf(np.log(edges) / spread + spread / 2))
    for _ in range(9):
        total = fftconvolve(total, one)
    return total[round((10 + 0.6 * np.sqrt(10)) / step) :].sum()


def paraboloid(x):
    """Ten normal inputs that act through a turned direction, and curve the boundary around it."""
    along = x.sum(axis=1) / np.sqrt(10)
    return 3.5 - along + 0.1 * (x[:, 0] - x[:, 1]) ** 2


def _normal_mean(function):
    return quad(lambda z: norm.pdf(z) * function(z), -9, 9, epsabs=0)[0]


PROBABILITIES = {
    "fourbranch": ProbabilityProblem(
        lambda x: four_branch_at(*x.T), standard_normals(2), 4.4573e-3, 45, 0.02, 20
    ),
    "curved": ProbabilityProblem(
        curved, standard_normals(2), _normal_mean(lambda z: norm.sf(_curved_edge(z))), 60, 0.05, 8
    ),
    "lognormal_sum": ProbabilityProblem(
        lognormal_sum,
        random_inputs(*[{"kind": "lognormal", "mean": 1, "sd": 0.2}] * 10),
        _lognormal_sum_exact(),
        150,
        0.05,
        3,
    ),
    "paraboloid": ProbabilityProblem(
        paraboloid,
        standard_normals(10),
        _normal_mean(lambda z: norm.sf(3.5 + 0.2 * z**2)),
        150,
        0.05,
        3,
    ),
}
