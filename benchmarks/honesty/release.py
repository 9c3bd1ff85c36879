"""Scores release a052e20 on the generated problems, for `reference/generated-a052e20.jsonl`.

git archive a052e20 core | tar -x -C FOLDER
PYTHONPATH=FOLDER:. python -P -m benchmarks.honesty.release FIRST_SEED SEEDS > FILE
"""

import json
import sys
from dataclasses import replace

import numpy as np
from core.distributions import Distribution
from core.excursion.event import Condition, Event
from core.excursion.learner import History, Learner
from core.excursion.measure import Measure
from core.space import Input, Space
from threadpoolctl import threadpool_limits

from benchmarks.honesty.scores import RUNS_PER_INPUT, score
from testbed.generated import FAMILIES, Problem


def answer(problem):
    dimension, threshold, simulate = problem.dimension, problem.threshold, problem.simulator()
    item = Input("x", 0, 1)
    if problem.normal:
        item = Input("x", -6.5, 6.5, distribution=Distribution("normal", {"mean": 0, "sd": 1}))
    measure = Measure(Space(tuple(replace(item, name=f"x{j}") for j in range(dimension))))
    bounds = (-np.inf, threshold) if problem.side == "below" else (threshold, np.inf)
    x, y, warm_start = np.empty((0, dimension)), np.empty((0, 1)), None
    while True:
        ran = ~np.isnan(y[:, 0])
        history = History(x[ran], y[ran], np.nan * y[ran], x[:0], x[~ran])
        learner = Learner(Event([Condition(0, *bounds)]), measure, history, warm_start)
        if len(x) == RUNS_PER_INPUT * dimension:
            break
        if len(x) >= 5 * dimension and learner.can_steer:
            new = learner.steer("sur_bichon", 1, np.random.default_rng([problem.seed, len(x)]))
            warm_start = learner.tunings
        else:
            new = learner.fill(1, 5 * dimension, len(x), problem.seed)
        x, y = np.vstack([x, new]), np.vstack([y, simulate(new)])
    estimate = learner.estimate(0.95, np.random.default_rng(problem.seed))

    def classify(x):
        probability, assurance, _ = learner.model.classify(measure.space.to_unit(x))
        return probability, assurance > estimate.conservative.level

    return score(problem, estimate.lower, estimate.upper, classify)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    with threadpool_limits(1):
        for seed in range(first, first + count):
            for family in FAMILIES:
                print(json.dumps(answer(Problem.generate(family, seed))), flush=True)
