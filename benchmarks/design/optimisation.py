"""Regrets and step times beside egobox, Optuna's GP sampler and BoTorch, from the same designs.

A design has 2d + 2 points, and 20 runs follow. The peers' regrets take hours, so they are kept in
`reference`. Times are never kept, and are all from one run.
"""

import time
import warnings

import numpy as np
from scipy.stats import gmean, qmc

from benchmarks.cache import cached
from benchmarks.design.optimisation_problems import CONSTRAINED, UNCONSTRAINED
from benchmarks.design.optimisers import PEERS, limen
from benchmarks.design.seeds import chosen, over_seeds, seeds
from benchmarks.harness import REFERENCE
from benchmarks.markdown import heading, row

_STEPS = 20
_EQUAL = 1e-4  # regrets below this share of the range
_PROBLEMS = {problem.name: problem for problem in CONSTRAINED + UNCONSTRAINED}
_TIMED = {"Limen": limen, "Optuna": PEERS["Optuna"], "BoTorch": PEERS["BoTorch"]}


def regrets(options):
    for title, names in _groups(options):
        heading(f"{title}: median regret", ["Problem", "Limen", *PEERS, "Over the best peer's"])
        ratios, least = np.transpose([_compare(options, name) for name in names])
        print(f"\nGeometric mean: {gmean(ratios):.2f}. With no regret, {gmean(least):.2f}.")
        if len(aside := ratios[[_PROBLEMS[name].set_aside for name in names]]):
            print(f"Of those set aside (*): {gmean(aside):.2f}.")


def step_times(options):
    """From the first seed's designs."""
    for optimiser in _TIMED.values():  # imports and compiles
        _results(optimiser, CONSTRAINED[0], 0)
    for title, names in _groups(options):
        peers = [f"{peer}'s over it" for peer in list(_TIMED)[1:]]
        heading(f"{title}: CPU time of a step", ["Problem", "Limen (s)", *peers])
        ratios = []
        for name in names:
            ours, *theirs = (_seconds(each, name, options.first_seed) for each in _TIMED.values())
            ratios.append(np.divide(theirs, ours))
            row(name, ours / _STEPS, *ratios[-1])
        row("Geometric mean", "", *gmean(ratios))


def score(name, seed):
    return {"regret": _regret(limen, name, seed)}


def _groups(options):
    for title, problems in ("Under constraints", CONSTRAINED), ("With none", UNCONSTRAINED):
        if names := chosen(options, [problem.name for problem in problems]):
            yield title, names


def _compare(options, name):
    """Limen's median regret over the best peer's, and the least that this ratio could be."""
    ours = np.median(over_seeds(options, score, name)["regret"])
    found = [_peers_regrets(name, seed) for seed in seeds(options)]
    theirs = [np.median([each[peer] for each in found]) for peer in PEERS]
    ratios = np.maximum([ours, 0], _EQUAL) / max(min(theirs), _EQUAL)
    row(name + " *" * _PROBLEMS[name].set_aside, *(f"{r:.1e}" for r in [ours, *theirs]), ratios[0])
    return ratios


def _peers_regrets(name, seed):
    def measure():
        return {peer: _regret(optimiser, name, seed) for peer, optimiser in PEERS.items()}

    return cached(REFERENCE / "optimisers.json", f"{name} {seed}", measure)


def _regret(optimiser, name, seed):
    return _PROBLEMS[name].regret(_results(optimiser, _PROBLEMS[name], seed))


def _seconds(optimiser, name, seed):
    start = time.process_time()
    _results(optimiser, _PROBLEMS[name], seed)
    return time.process_time() - start


def _results(optimiser, problem, seed):
    hypercube = qmc.LatinHypercube(problem.dimension, optimization="random-cd", rng=seed)
    with warnings.catch_warnings(action="ignore"):
        return optimiser(problem, hypercube.random(2 * problem.dimension + 2), _STEPS, seed)
