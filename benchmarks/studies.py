"""Runs a study in process, as the service would, on a function of arrays."""

import numpy as np

from app.sample_sets.columns import InputColumn
from core.excursion.event import Condition, Event
from core.excursion.learner import History, Learner
from core.excursion.measure import Measure
from core.space import Input, Space


def unit_cube(dimension):
    return Measure(Space(tuple(Input(f"x{j}", 0, 1) for j in range(dimension))))


def random_inputs(*laws):
    """Bounded and scaled as the service does for inputs that are declared by distribution."""
    columns = [InputColumn(name=f"x{j}", distribution=law) for j, law in enumerate(laws)]
    return Measure(Space(tuple(column.to_core() for column in columns)))


def standard_normals(dimension):
    return random_inputs(*[{"kind": "normal", "mean": 0, "sd": 1}] * dimension)


def below(threshold, **options):
    return Event([Condition(0, -np.inf, threshold)], **options)


def learner_of(goal, measure, x, y, pending=None, warm_start=None):
    """A row of NaN is a crash."""
    y = y[:, None] if y.ndim == 1 else y
    ran = ~np.isnan(y).all(axis=1)
    pending = x[:0] if pending is None else pending
    history = History(x[ran], y[ran], np.full(y[ran].shape, np.nan), pending, x[~ran])
    return Learner(goal, measure, history, warm_start)


def steps(function, goal, measure, x, budget, criterion="sur_bichon", seed=0):
    """The learner after the design `x`, and after each further run."""
    y, warm_start = function(x), None
    while True:
        yield (learner := learner_of(goal, measure, x, y, warm_start=warm_start))
        if len(x) >= budget:
            return
        if learner.can_steer:
            new = learner.steer(criterion, 1, np.random.default_rng([seed, len(x)]))
            warm_start = learner.tunings
        else:
            new = learner.fill(1, 0, len(x), seed)
        x, y = np.vstack([x, new]), np.concatenate([y, function(new)])


def run(*arguments, **options):
    *_, last = steps(*arguments, **options)
    return last


def estimate_of(learner, seed=0):
    return learner.estimate(0.95, np.random.default_rng(seed))
