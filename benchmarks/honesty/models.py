"""Whether what a trained model says of its own error is true."""

from itertools import chain

import numpy as np

from benchmarks.accuracy import problems
from benchmarks.markdown import heading, row
from limen_core.assessment import Assessment
from limen_core.ensembles.scores import Scores
from limen_core.model import Model
from limen_core.problem.samples import Samples
from testbed.studies import unit_cube

_FACTOR = 3


def assessed(split):
    """`auto`'s test scores and coverage, and its own assessment."""
    model = Model.fit(Samples.merge(split.x, split.y))
    predicted = model.predict(split.test_x)
    said = Assessment.of(model, unit_cube(split.x.shape[1]).measure)
    return (
        Scores.of(split.test_y, split.test_y - predicted.mean),
        predicted.coverage(split.test_y),
        said,
    )


def run(options):
    """Prints the table for the accuracy suite. `options.data` holds the tables of real runs."""
    groups = {"Development": problems.paper() + problems.development()}
    groups["Set aside"] = problems.set_aside()
    if options.data:
        groups["Real simulators"] = problems.tables(options.data)
    summarise({name: [list(map(assessed, p.splits)) for p in ps] for name, ps in groups.items()})


def summarise(groups):
    """`groups` has, for each of its problems, what `assessed` gave for each split."""
    near = f"within {_FACTOR}×"
    columns = [f"Problems {near}", f"Models {near}", "Too low", "Lowest problem"]
    heading("The reported error", ["", *columns, "`good`", "Of those, test R² < 0.5", "Least R²"])
    for name, group in (groups | {"All": list(chain(*groups.values()))}).items():
        errors = [np.array([(said.scores.rmse, t.rmse) for t, _, said in runs]) for runs in group]
        means = np.array([np.divide(*each.mean(axis=0)) for each in errors])
        ratios = np.divide(*np.vstack(errors).T)
        good = np.array([t.r2 for runs in group for t, _, said in runs if said.verdict == "good"])
        low, wrong = (ratios < 1 / _FACTOR).sum(), (good < 0.5).sum()
        row(name, _near(means), _near(ratios), low, means.min(), len(good), wrong, good.min())


def _near(ratios):
    near = np.abs(np.log(ratios)) <= np.log(_FACTOR)
    return f"{near.sum()} of {len(near)} ({near.mean():.0%})"
