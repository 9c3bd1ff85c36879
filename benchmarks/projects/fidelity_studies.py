"""The cost at which a study with a cheap level matches one with the fine level alone.

The set is the lowest fifth of the box, and both studies have their default sizes. The fine-only
study's set error is the geometric mean over its last three steps. The other has matched it at the
first fine run from which its own error is at most that, for three fine runs in a row or to its end.
"""

from functools import cache

import numpy as np
from scipy.stats import gmean, qmc

from benchmarks.design.seeds import chosen, over_seeds
from benchmarks.markdown import heading, row
from benchmarks.projects.fidelity_problems import PROBLEMS
from limen_core.fidelity.levels import Levels
from limen_core.fidelity.study import MultiFidelityStudy
from limen_core.problem.history import History
from limen_core.study import Study
from testbed.studies import at_its_level, below, continued, two_levels, unit_cube

_COSTS = 1 / 20, 1
_SHARE = 0.2
_CHECKED = 0.25, 0.5  # shares of the budget at which the interval is checked, as it is at the end
# The cheap level is a fair likeness in the first five, and misleads in the last two.
_NAMES = "Currin", "Park91A", "Park91B", "Borehole", "Plate", "Branin", "Himmelblau"


def run(options):
    columns = ["Problem", "Fine-only error", "Cost to match it", "Worst seed", "Intervals held"]
    heading("A cheap level at a twentieth of the cost", columns)
    costs, held = [], []
    for name in chosen(options, _NAMES):
        found = over_seeds(options, score, name)
        costs, held = [*costs, np.median(found["cost"])], [*held, *found["held"].ravel()]
        share = f"{found['held'].sum()} of {found['held'].size}"
        row(name, f"{np.median(found['target']):.2%}", costs[-1], found["cost"].max(), share)
    print(f"\nMedian cost: {np.median(costs):.2f}. Intervals held: {sum(held)} of {len(held)}.")


def score(name, seed):
    problem, truth = PROBLEMS[name], _truth(name)
    goal, cube = below(truth.threshold), unit_cube(dimension := problem.dimension)
    initial = max(10, 5 * dimension)
    budget = initial + 10 * dimension
    alone = Study(goal, cube, History.empty(dimension, 1), initial_size=initial, seed=seed)
    target = gmean(
        [truth.error(alone := continued(alone, problem.fine, budget - k)) for k in (2, 1, 0)]
    )

    domain, simulate = two_levels(cube, _COSTS), at_its_level(problem.cheap, problem.fine)
    settings = {"initial_size": Levels(domain).initial_size(initial), "cost_left": budget}
    study = MultiFidelityStudy(goal, domain, History.empty(dimension + 1, 1), seed=seed, **settings)
    costs, errors, held = [], [], []
    while len((asked := study.ask())[0]):
        x, study = asked
        study = study.tell(x, simulate(x))
        if x[0, -1] and study.state.asked >= study.initial_size:
            costs.append(1 - study.cost_left / budget)
            errors.append(truth.error(study))
            held += [truth.is_held(study) for share in _CHECKED[len(held) :] if costs[-1] >= share]
            if len(held) == len(_CHECKED) and len(errors) > 2 and max(errors[-3:]) <= target:
                break
    matched = (cost for k, cost in enumerate(costs) if max(errors[k : k + 3]) <= target)
    return {"target": target, "cost": next(matched, np.inf), "held": [*held, truth.is_held(study)]}


class _Truth:
    def __init__(self, problem):
        size = 12 if problem.name == "Plate" else 17
        points = qmc.Sobol(problem.dimension, rng=0).random_base2(size)
        values = problem.fine(points)
        self.threshold = np.quantile(values, _SHARE)
        self.points, self.inside = points[: 2**14], values[: 2**14] <= self.threshold

    def error(self, study):
        """The measure of what the study's mean misclassifies, as a share of the set's."""
        inside = study.posterior.outputs[0].predict(self.points)[0] <= self.threshold
        return max((inside != self.inside).sum(), 1) / self.inside.sum()

    def is_held(self, study):
        return bool(study.estimate["lower"] <= _SHARE <= study.estimate["upper"])


@cache
def _truth(name):
    return _Truth(PROBLEMS[name])
