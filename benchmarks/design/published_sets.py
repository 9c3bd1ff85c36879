"""The three problems of Ait Abdelmalek-Lomenech, Bect, Chabridon and Vazquez (arXiv 2211.01008)."""

import time
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.stats import gmean

from benchmarks.design.seeds import chosen, over_seeds, timed_steps
from benchmarks.markdown import heading, row
from limen_core.problem.history import History
from limen_core.study import Study
from testbed.functions import branin, hartmann6
from testbed.robust import SetProblem, bounded, law
from testbed.studies import below

_LEAST_RATIO = 0.1  # that counts
_TIMED = 5  # asks of each kind, for each seed


class Published(NamedTuple):
    problem: SetProblem
    added: int  # runs, after 10 for each input
    error: float  # the best QSI-SUR variant's median share of misclassified designs, in 100 runs


def _branin(x):
    a, b = x.T
    return branin(np.c_[a + 5, b] / 15) / 12 + 3 * np.sin(a**1.25) + np.sin(b**1.25)


def _camel(a, b):
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def _camels(x):
    return (_camel(x[:, 0], x[:, 2]) + _camel(x[:, 1], x[:, 3])) / 2


def _hartmann4(x):
    """Negated, so that the event is below a threshold."""
    return -(1.1 + hartmann6(x)) / 0.839


def _box(lower, upper):
    return [bounded(lower, upper)] * 2


def _uniform(lower, upper):
    return [law("uniform", lower=lower, upper=upper)] * 2


_BETA = law("beta", alpha=7.5, beta=1.9, lower=0, upper=15)
PUBLISHED = {
    "branin": Published(SetProblem(_branin, [bounded(0, 10), _BETA], 7.5, 0.05), 20, 0.028),
    "camels": Published(SetProblem(_camels, _box(-2, 2) + _uniform(-1, 1), 1.2, 0.15), 100, 0.096),
    "hartmann4": Published(
        SetProblem(_hartmann4, _box(0, 1) + _uniform(0, 1), 1.1, 0.6), 100, 0.0106
    ),
}


@cache
def _truth(name):
    problem = PUBLISHED[name].problem
    return (designs := problem.designs(11)), problem.members(designs)


def score(name, seed):
    (problem, added, _), (designs, inside) = PUBLISHED[name], _truth(name)
    size = 10 * (inputs := len(problem.inputs))
    study = Study(problem.goal(), problem.domain, History.empty(inputs, 1), None, size, seed=seed)
    study, seconds = timed_steps(study, problem.function, size + added)
    found = study.goal.requirement.verdicts(study.posterior, designs, np.random.default_rng(0))
    error = np.mean((found.inside >= 0.5) != inside)
    return {"error": error, "seconds": seconds, "slower": _beside_a_plain_study(study, problem)}


def _beside_a_plain_study(study, problem):
    """The ratio of the asks' CPU times, on the same rows. Both reuse one fit, which is the worst
    case for the ratio."""
    fitted, seconds = replace(study.state, warm_start=study.selections), np.zeros(2)
    for k, goal in enumerate([study.goal, below(problem.threshold)]):
        start = time.process_time()
        for seed in range(_TIMED):
            replace(study, goal=goal, state=fitted, seed=seed).ask()
        seconds[k] = time.process_time() - start
    return seconds[0] / seconds[1]


def run(options):
    errors = ["Median error", "Worst", "Best QSI-SUR's median", "Ratio"]
    heading("Published robust sets", ["Problem", "Runs", *errors, "Step (s)", "Over a plain step"])
    ratios = []
    for name in chosen(options, PUBLISHED):
        (problem, added, theirs), found = PUBLISHED[name], over_seeds(options, score, name)
        ratios.append((median := np.median(found["error"])) / theirs)
        shares = (f"{error:.2%}" for error in (median, found["error"].max(), theirs))
        runs, times = f"{10 * len(problem.inputs)} + {added}", (found["seconds"], found["slower"])
        row(name, runs, *shares, ratios[-1], *map(np.median, times))
    if ratios:
        mean = gmean(np.maximum(ratios, _LEAST_RATIO))
        print(
            f"\nGeometric mean of the ratios, each counted as at least {_LEAST_RATIO}: {mean:.2f}"
        )
