"""What a trained model says of its own error."""

import numpy as np

from limen_core.assessment import Assessment
from limen_core.model import Model
from limen_core.problem.samples import Samples
from testbed.functions import branin, hartmann3
from testbed.problems import design
from testbed.studies import unit_cube


def assessed(function, x):
    model = Model.fit(Samples.merge(x, function(x)))
    return model, Assessment.of(model, unit_cube(x.shape[1]).measure)


def test_the_reported_error_is_near_the_true_one():
    test = design(1000, 3, seed=9)
    for seed in range(4):
        model, said = assessed(hartmann3, design(40, 3, seed=seed))
        assert 1 / 3 < said.scores.rmse / np.std(model.mean(test) - hartmann3(test)) < 3


def test_a_peak_that_no_run_has_seen_is_not_vouched_for():
    x = design(60, 3)
    _, said = assessed(lambda u: (1 + 4 * u.sum(axis=1)) ** -5, x[x.sum(axis=1) > 0.9])
    assert said.scores.r2 > 0.9
    assert (said.verdict, said.unseen) == ("rough", True)
    assert assessed(branin, design(60))[1].verdict == "good"
