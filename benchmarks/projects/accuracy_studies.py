"""The share of a Latin hypercube's runs that a study of accuracy needs to match its error.

The functions and the hypercubes' sizes are those of `benchmarks.accuracy`. A hypercube's error is
the geometric mean over three of them. A study is trained at 50%, 60% and so on of that size, and
the share is interpolated where its error first falls to the hypercube's.
"""

from functools import cache

import numpy as np
from scipy.stats import gmean, qmc

from benchmarks.accuracy import problems
from benchmarks.design.seeds import chosen, over_seeds
from benchmarks.markdown import heading, row
from limen_core.goals.accuracy import Accuracy
from limen_core.model import Model
from limen_core.problem.designs import initial_size
from limen_core.problem.history import History
from limen_core.problem.samples import Samples
from limen_core.study import Study
from testbed.studies import continued, unit_cube

_SHARES = np.arange(5, 13) / 10


def run(options):
    columns = ["Problem", "Inputs", "Hypercube's runs", "Share needed", "Reported / test RMSE"]
    heading("A study of accuracy beside a Latin hypercube", columns)
    results = {}
    for name in chosen(options, _suite()):
        found, (size, dimension) = (
            over_seeds(options, score, name),
            _suite()[name].splits[0].x.shape,
        )
        results[name] = np.median(found["share"]), gmean(found["honesty"])
        row(name, dimension, size, *results[name])
    aside = {problem.name for problem in problems.set_aside()}
    for label, names in ("All", list(results)), ("Set aside", results.keys() & aside):
        if names:
            share, honesty = np.median([results[name] for name in names], axis=0)
            print(f"\n{label}: a median share of {share:.2f}, and reported / test {honesty:.2f}.")


def score(name, seed):
    problem = _suite()[name]
    split, function = problem.splits[0], problem.function
    size, dimension = split.x.shape

    def errors(x):
        model = Model.fit(Samples.merge(x, function(x)))
        found = model.predict(split.test_x)
        return np.sqrt(np.mean([(found.mean - split.test_y) ** 2, found.sd**2], axis=1))

    hypercubes = qmc.LatinHypercube(dimension, rng=seed)
    target = gmean([errors(hypercubes.random(size))[0] for _ in range(3)])
    initial = initial_size(dimension)
    study = Study(
        Accuracy([0]), unit_cube(dimension), History.empty(dimension, 1), None, initial, seed=seed
    )
    logs, share = [], np.inf
    for reached in _SHARES:
        study = continued(study, function, round(reached * size))
        tested, reported = errors(study.history.x)
        logs.append(np.log(tested / target))
        if logs[-1] <= 0:
            share = reached - 0.1 * logs[-1] / (logs[-1] - logs[-2]) if logs[1:] else reached
            break
    return {"share": share, "honesty": reported / tested}


@cache
def _suite():
    each = problems.paper([1] * 6) + problems.development() + problems.set_aside()
    return {problem.name: problem for problem in each}
