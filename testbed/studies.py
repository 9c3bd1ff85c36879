"""Sets up `core` studies of functions of arrays, and runs them to a budget."""

import numpy as np

from limen_app.sample_sets.columns import InputColumn
from limen_core.criteria import CRITERIA
from limen_core.goals.event import Condition, Event
from limen_core.goals.level_set import LevelSet
from limen_core.problem.designs import initial_size
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.space import Input, Space
from limen_core.study import Study


def box(*inputs):
    return Domain(Measure(Space(inputs)))


def unit_cube(dimension):
    return box(*(Input(f"x{j}", 0, 1) for j in range(dimension)))


def random_inputs(*laws):
    """Bounded and scaled as the service does for inputs that are declared by distribution."""
    columns = [InputColumn(name=f"x{j}", distribution=law) for j, law in enumerate(laws)]
    return box(*(column.to_core() for column in columns))


def standard_normals(dimension):
    return random_inputs(*[{"kind": "normal", "mean": 0, "sd": 1}] * dimension)


def below(threshold, **options):
    return LevelSet(Event([Condition(0, -np.inf, threshold)]), **options)


def generated_study(problem, **settings):
    """A study of a `testbed.generated` problem that has no runs yet."""
    dimension, threshold = problem.dimension, problem.threshold
    bounds = (-np.inf, threshold) if problem.side == "below" else (threshold, np.inf)
    domain = (standard_normals if problem.normal else unit_cube)(dimension)
    goal = LevelSet(Event([Condition(0, *bounds)]))
    settings = {"initial_size": initial_size(dimension), "seed": problem.seed} | settings
    return Study(goal, domain, History.empty(dimension, 1), **settings)


def continued(study, function, budget):
    """Asked and told one run at a time, until it stops or has spent the budget."""
    while len(study.history.taken) < budget:
        x, study = study.ask()
        if not len(x):
            break
        study = study.tell(x, function(x))
    return study


def study_of(function, goal, domain, x, criterion=None, **settings):
    """A study that has been told the function's results at `x`. A row of NaN is a crash."""
    y = function(x)
    history = History.empty(x.shape[1], y.shape[1] if y.ndim > 1 else 1)
    return Study(goal, domain, history, CRITERIA.get(criterion, criterion), **settings).tell(x, y)


def steps(function, goal, domain, x, budget, criterion=None, **settings):
    """The study after the design `x`, and after each further run."""
    yield (study := study_of(function, goal, domain, x, criterion, **settings))
    for _ in range(budget - len(x)):
        new, study = study.ask()
        if not len(new):
            return
        yield (study := study.tell(new, function(new)))


def run(*arguments, **settings):
    *_, last = steps(*arguments, **settings)
    return last


def probability(study, points):
    """Of being inside a study's set."""
    return study.goal.classify(study.posterior, study.estimate, points)["probability"]


def two_levels(domain, costs=(1, 20)):
    """The same box, with a fidelity input after the others."""
    return box(*domain.measure.space.inputs, Input.fidelity("level", ("cheap", "fine"), costs))


def at_its_level(*functions):
    """A function of points that end with their level, from one function for each level."""
    return lambda x: np.array([functions[int(row[-1])](row[None, :-1])[0] for row in x])
