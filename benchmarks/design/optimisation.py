"""Regrets and step times beside egobox, Optuna's GP sampler and BoTorch, from the same designs.

A design has 2d + 2 points, and 20 runs follow.
"""

import time
import warnings
from functools import cache

import numpy as np
from scipy.stats import gmean, qmc

from benchmarks.design.optimisation_problems import CONSTRAINED, UNCONSTRAINED
from benchmarks.design.optimisers import PEERS, limen
from benchmarks.design.seeds import chosen, over_seeds
from benchmarks.markdown import heading, row

_STEPS = 20
_EQUAL = 1e-4  # regrets below this share of the range
_PROBLEMS = {problem.name: problem for problem in CONSTRAINED + UNCONSTRAINED}
_OPTIMISERS = {"Limen": limen, **PEERS}
_TIMED = "Optuna", "BoTorch"


def run(options):
    for title, problems in ("Under constraints", CONSTRAINED), ("With none", UNCONSTRAINED):
        if not (names := chosen(options, [problem.name for problem in problems])):
            continue
        columns = [*_OPTIMISERS, "Over the best peer's", *(f"{peer}'s time" for peer in _TIMED)]
        heading(f"{title}: median regret, and CPU time over Limen's", ["Problem", *columns])
        ratios, *times = np.transpose([_compare(options, name) for name in names])
        aside = ratios[[_PROBLEMS[name].set_aside for name in names]]
        print(f"\nGeometric mean: {gmean(ratios):.2f}.")
        if len(aside):
            print(f"Of those set aside (*): {gmean(aside):.2f}.")
        for peer, slower in zip(_TIMED, times, strict=True):
            print(
                f"{peer} takes {gmean(slower):.1f} times as long, and at least {min(slower):.1f}."
            )


def score(case, seed):
    optimiser, name = case.split(": ")
    problem = _PROBLEMS[name]
    with warnings.catch_warnings(action="ignore"):
        _warm_up(optimiser)
        x, start = _design(problem, seed), time.process_time()
        y = _OPTIMISERS[optimiser](problem, x, _STEPS, seed)
        return {"seconds": time.process_time() - start, "regret": problem.regret(y)}


def _compare(options, name):
    found = {each: over_seeds(options, score, f"{each}: {name}") for each in _OPTIMISERS}
    ours, *theirs = regrets = [np.median(each["regret"]) for each in found.values()]
    figures = [max(ours, _EQUAL) / max(min(theirs), _EQUAL)]
    figures += [found[peer]["seconds"].sum() / found["Limen"]["seconds"].sum() for peer in _TIMED]
    row(name + " *" * _PROBLEMS[name].set_aside, *(f"{r:.1e}" for r in regrets), *figures)
    return figures


@cache
def _warm_up(optimiser):
    """Imports and compiles, so that no step is charged for that."""
    _OPTIMISERS[optimiser](CONSTRAINED[0], _design(CONSTRAINED[0], 0), 1, 0)


def _design(problem, seed):
    hypercube = qmc.LatinHypercube(problem.dimension, optimization="random-cd", rng=seed)
    return hypercube.random(2 * problem.dimension + 2)
