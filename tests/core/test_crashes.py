"""Where the simulator crashes."""

import numpy as np
import pytest

from limen_core.goals.optimum import Optimum
from limen_core.posterior.crashes import CrashRegion
from testbed.problems import design
from testbed.studies import below, run, study_of, unit_cube


def test_a_minimum_on_the_edge_of_a_crash_region_is_found_with_few_crashes():
    def simulator(u):
        return np.where(u[:, 0] > 0.7, np.nan, ((u - [0.9, 0.5]) ** 2).sum(axis=1))

    study = run(simulator, Optimum(0), unit_cube(2), design(10), 30)
    assert study.estimate["best"]["y"] - 0.2**2 < 0.001
    assert len(study.history.crashed) <= 3 + 6  # the design has three


def test_one_crash_gives_a_measure_that_is_in_doubt_and_bounds_the_conservative_set():
    def simulator(u):
        return np.where(u[:, 0] > 0.89, np.nan, u[:, 1])

    study, x = study_of(simulator, below(0.5), unit_cube(2), design(10)), design(500, seed=1)
    assert len(study.history.crashed) == 1
    assert study.estimate["unknown_lower"] < 0.11 < study.estimate["unknown_upper"]
    held = study.goal.classify(study.posterior, study.estimate, x)["conservative"]
    assert 0.4 < x[held, 0].max() < 0.89


@pytest.mark.parametrize("count", [100, 2000])
def test_scattered_crashes_are_accidents_beside_a_real_region(count):
    rng = np.random.default_rng(0)
    x, test = rng.random((count, 2)), rng.random((1000, 2))
    crashed = (x[:, 0] > 0.7) | (rng.random(count) < 0.08)
    found = np.exp(CrashRegion.fit(x[crashed], x[~crashed]).coverage(test).log) > 0.5
    assert np.mean(found != (test[:, 0] > 0.7)) < 0.06


def test_a_point_that_has_since_given_a_result_is_no_crash():
    assert CrashRegion.fit(design(10)[:2], design(10)) is None
