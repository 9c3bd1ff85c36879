"""Studies under tight constraints: is any asked point forbidden, and is the measure right?

Each problem's truth comes from plain NumPy draws of its own, which share no code with `core`.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import norm

from benchmarks.cache import SCRATCH, cached
from benchmarks.markdown import heading, row
from limen_core.problem.constrained import ConstrainedDomain
from limen_core.problem.designs import initial_size
from limen_core.problem.distributions import Distribution
from limen_core.problem.measure import Measure
from limen_core.problem.space import Input, Space
from testbed import studies

_CACHE = SCRATCH / "constraints.json"
_TRUTH = 1_000_000  # allowed points, which give a measure to 0.0005
_PARTS = " + ".join(f"x{j}" for j in range(10)) + " == 1"
_LIMITS = np.array([[0.2, 0.6], [0.1, 0.4], *[[0, 0.15]] * 6, *[[0.005, 0.02]] * 2])


@dataclass(frozen=True)
class Problem:
    inputs: list[Input]
    allowed: list[str]
    draw: Callable  # (rng, count) to points that obey any equality
    holds: Callable  # x to whether each point is allowed, with no tolerance on an inequality
    function: Callable
    threshold: float
    budget: int


def _cube(count):
    return [Input(f"x{j}", 0, 1) for j in range(count)]


def _is_mixture(x, limits=((0, 1),)):
    lower, upper = np.transpose(limits)
    return (np.abs(x.sum(axis=1) - 1) < 1e-12) & ((lower <= x) & (x <= upper)).all(axis=1)


def _blend(x):
    """Scheffé's quadratic, with a part whose effect saturates."""
    pairs = 6 * x[:, 0] * x[:, 1] - 8 * x[:, 2] * x[:, 5] + 5 * x[:, 3] * x[:, 8]
    return x @ np.cos(np.arange(10)) + pairs + np.tanh(6 * x[:, 4])


def _recipes(rng, count):
    rest = rng.uniform(*_LIMITS[1:].T, (count, 9))
    return np.column_stack([1 - rest.sum(axis=1), rest])


def _waves(x):
    return np.sin(5 * x[:, 0] + 2 * x[:, -1]) + 2 * x[:, 1] ** 2 - x[:, -2] * x[:, 0]


PROBLEMS = {
    "A thin ring, 1% of 2 inputs": Problem(
        _cube(2),
        ["0.4 <= hypot(x0 - 0.5, x1 - 0.5) <= 0.404"],
        lambda rng, count: rng.random((count, 2)),
        lambda x: (np.hypot(*(x - 0.5).T) >= 0.4) & (np.hypot(*(x - 0.5).T) <= 0.404),
        _waves,
        0.3,
        24,
    ),
    "Two islands, 1% of 3 inputs": Problem(
        _cube(3),
        [
            "hypot(x0 - 0.2, x1 - 0.3, x2 - 0.5) < 0.1 "
            "or hypot(x0 - 0.8, x1 - 0.7, x2 - 0.3) < 0.112"
        ],
        lambda rng, count: rng.random((count, 3)),
        lambda x: (
            (np.linalg.norm(x - [0.2, 0.3, 0.5], axis=1) < 0.1)
            | (np.linalg.norm(x - [0.8, 0.7, 0.3], axis=1) < 0.112)
        ),
        _waves,
        -0.5,
        30,
    ),
    "In order, 0.8% of 5 inputs": Problem(
        _cube(5),
        ["x0 <= x1 <= x2 <= x3 <= x4"],
        lambda rng, count: np.sort(rng.random((count, 5))),
        lambda x: (np.diff(x) >= 0).all(axis=1),
        _waves,
        0.5,
        45,
    ),
    "A 10-part mixture": Problem(
        _cube(10),
        [_PARTS],
        lambda rng, count: rng.dirichlet(np.ones(10), count),
        _is_mixture,
        _blend,
        0.3,
        80,
    ),
    "The same, with limits on parts and a ratio": Problem(
        [Input(f"x{j}", *limits) for j, limits in enumerate(_LIMITS.tolist())],
        [_PARTS, "x1 / x0 <= 0.6"],
        _recipes,
        lambda x: _is_mixture(x, _LIMITS) & (x[:, 1] / x[:, 0] <= 0.6),
        _blend,
        1.1,
        80,
    ),
    "Normal inputs, 1% allowed": Problem(
        [
            Input(f"x{j}", -6.5, 6.5, distribution=Distribution("normal", {"mean": 0, "sd": 1}))
            for j in range(3)
        ],
        ["x0 >= 2.326"],
        lambda rng, count: np.column_stack(
            [norm.isf(norm.sf(2.326) * rng.random(count)), rng.standard_normal((count, 2))]
        ),
        lambda x: x[:, 0] >= 2.326,
        lambda x: 5.5 - x[:, 0] - x[:, 1] + 0.1 * x[:, 2] ** 2,
        0,
        30,
    ),
}


def run(options):
    columns = "Problem", "Runs", "Forbidden", "Brute force", "Worst estimate", "Median half-width"
    heading(
        f"Constraints, {options.seeds} seeds", [*columns, "Intervals that hold", "CPU s an ask"]
    )
    for name, problem in PROBLEMS.items():
        truth, error = cached(_CACHE, name, partial(_truth, problem))
        each = [
            cached(_CACHE, f"{name}, seed {seed}", partial(_study, problem, seed))
            for seed in range(options.seeds)
        ]
        lower, found, upper, forbidden, runs, seconds = np.transpose(each)
        held = (lower <= truth + 2 * error) & (truth - 2 * error <= upper)
        row(
            name,
            problem.budget,
            f"{forbidden.sum():.0f} of {runs.sum():.0f}",
            f"{truth:.4g} ± {2 * error:.1g}",
            f"{found[np.abs(found - truth).argmax()]:.4g}",
            f"{np.median(upper - lower) / 2:.2g}",
            f"{held.sum()} of {len(held)}",
            seconds.sum() / runs.sum(),
        )


def _truth(problem):
    """The measure, and its standard error."""
    rng, inside, count = np.random.default_rng(0), 0, 0
    while count < _TRUTH:
        x = problem.draw(rng, _TRUTH)
        x = x[problem.holds(x)]
        inside, count = inside + np.sum(problem.function(x) <= problem.threshold), count + len(x)
    return inside / count, np.sqrt(inside * (1 - inside / count)) / count


def _study(problem, seed):
    start = time.process_time()
    domain = ConstrainedDomain(Measure(Space(tuple(problem.inputs)).allowing(problem.allowed)))
    free = len(problem.inputs) - (_PARTS in problem.allowed)
    design = domain.rounded(domain.design(initial_size(free), seed))
    goal = studies.below(problem.threshold)
    study = studies.run(problem.function, goal, domain, design, problem.budget, seed=seed)
    x, answer = study.history.x, [study.estimate[k] for k in ("lower", "probability", "upper")]
    return *answer, np.sum(~problem.holds(x)), len(x), time.process_time() - start
