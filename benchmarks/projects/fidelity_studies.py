"""The cost at which a study with a cheap level stops, beside one with the fine level alone.

The set is the lowest fifth of the box. Both studies have their default sizes, and stop at the same
precision. The interval is checked after each fine run that follows the initial design.
"""

from functools import cache

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.stats import qmc

from benchmarks.design.seeds import chosen, over_seeds
from benchmarks.markdown import heading, row
from benchmarks.projects.fidelity_problems import PROBLEMS
from limen_core.fidelity.levels import Levels
from limen_core.fidelity.study import MultiFidelityStudy
from limen_core.problem.designs import initial_size
from limen_core.problem.history import History
from limen_core.study import Study
from testbed.studies import at_its_level, below, continued, two_levels, unit_cube

_COSTS = 1 / 20, 1
_SHARE = 0.2
_PRECISION = 0.02
# The cheap level is a fair likeness in the first five, and misleads in the last two.
_ALIKE = "Currin", "Park91A", "Park91B", "Borehole", "Plate"
_MISLEADING = "Branin", "Himmelblau"


def run(options):
    columns = ["Problem", "Fine-only runs", "Cost over that", "Set error", "Fine-only's"]
    heading(
        f"A cheap level at a twentieth of the cost, to a precision of {_PRECISION}",
        [*columns, "Intervals held", "At the stop"],
    )
    costs = {}
    for name in chosen(options, _ALIKE + _MISLEADING):
        found = over_seeds(options, score, name)
        runs, costs[name] = (np.median(found[label]) for label in ("runs", "cost"))
        errors = (f"{np.median(found[label]):.1%}" for label in ("error", "error alone"))
        held = f"{found['held'].sum()} of {found['checked'].sum()}"
        row(name, runs, costs[name], *errors, held, f"{found['last'].sum()} of {options.seeds}")
    if alike := [costs[name] for name in _ALIKE if name in costs]:
        print(f"\nMedian cost where the levels are alike: {np.median(alike):.2f}.")


def score(name, seed):
    problem, truth = PROBLEMS[name], _truth(name)
    goal, cube = below(truth.threshold), unit_cube(dimension := problem.dimension)
    usual, settings = max(10, 5 * dimension), {"precision": _PRECISION, "seed": seed}
    budget = usual + 50 * dimension
    alone = Study(
        goal, cube, History.empty(dimension, 1), None, initial_size(dimension), **settings
    )
    alone = continued(alone, problem.fine, budget)

    domain, simulate = two_levels(cube, _COSTS), at_its_level(problem.cheap, problem.fine)
    settings |= {"initial_size": Levels(domain).initial_size(usual), "cost_left": budget}
    study, held = MultiFidelityStudy(goal, domain, History.empty(dimension + 1, 1), **settings), []
    while len((asked := study.ask())[0]):
        x, study = asked
        study = study.tell(x, simulate(x))
        if x[0, -1] and study.state.asked > study.initial_size:
            held.append(bool(study.estimate["lower"] <= _SHARE <= study.estimate["upper"]))
    return {
        "runs": len(alone.history.x),
        "cost": (budget - study.cost_left) / len(alone.history.x),
        "error": truth.error(study),
        "error alone": truth.error(alone),
        "held": sum(held),
        "checked": len(held),
        "last": held[-1],
    }


class _Truth:
    def __init__(self, problem):
        many = qmc.Sobol(problem.dimension, rng=0).random_base2(17)
        self.points = many[: 2**11 if problem.name == "Plate" else 2**14]
        values = problem.fine(self.points)
        # Too few solves for a quantile, but enough for an interpolant of their logarithms.
        if problem.name == "Plate":
            logs = RBFInterpolator(self.points, np.log(values), kernel="quintic", degree=4)(many)
            self.threshold = np.exp(np.quantile(logs, _SHARE))
        else:
            self.threshold = np.quantile(problem.fine(many), _SHARE)
        self.inside = values <= self.threshold

    def error(self, study):
        """The measure of what the study's mean misclassifies, as a share of the set's."""
        inside = study.posterior.outputs[0].predict(self.points)[0] <= self.threshold
        return (inside != self.inside).sum() / self.inside.sum()


@cache
def _truth(name):
    return _Truth(PROBLEMS[name])
