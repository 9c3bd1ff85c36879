"""How near the recommended design is to the cheapest reliable one, at the default budget."""

import numpy as np

from benchmarks.design.reliability_problems import PROBLEMS
from benchmarks.design.seeds import chosen, over_seeds, timed_steps
from benchmarks.markdown import heading, row
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.study import Study
from testbed.robust import default_sizes

_COST, _RISK = 0.01, 1.1  # the most excess cost, and failure probability over the limit, that pass


def score(name, seed):
    problem = PROBLEMS[name]
    goal = problem.goal()
    size, budget = default_sizes(goal.uncertainty)
    history = History.empty(len(problem.inputs), len(goal.outputs))
    study = Study(goal, Domain(goal.uncertainty.measure), history, initial_size=size, seed=seed)
    study, seconds = timed_steps(study, problem.function, budget)
    excess = risk = np.inf  # if it recommends none
    if best := study.estimate.get("best"):
        excess = problem.cost(best["design"]) / problem.least_cost - 1
        risk = problem.failure_probability(best["design"]) / problem.limit
    return {"runs": budget, "excess": excess, "risk": risk, "seconds": seconds}


def run(options):
    ranges = ["Excess cost, median", "Worst", "Failure probability / limit, median", "Worst"]
    heading("The best reliable design", ["Problem", "Limit", "Runs", "Passed", *ranges, "Step (s)"])
    for name in chosen(options, PROBLEMS):
        runs, excess, risk, seconds = over_seeds(options, score, name).values()
        passed = f"{np.sum((np.abs(excess) <= _COST) & (risk <= _RISK))} of {len(runs)}"
        costs, risks = (
            (f"{np.median(excess):.2%}", f"{excess.max():.2%}"),
            (np.median(risk), risk.max()),
        )
        row(name, PROBLEMS[name].limit, int(runs[0]), passed, *costs, *risks, np.median(seconds))
