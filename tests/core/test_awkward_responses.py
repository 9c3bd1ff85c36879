"""Responses on which a smooth model alone is wrong and sure of itself."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import norm

from limen_core.gp.changes import Change
from limen_core.problem.designs import sobol
from limen_core.problem.history import History
from limen_core.study import Study
from testbed.generated import FAMILIES, SET_ASIDE, Problem
from testbed.problems import design
from testbed.studies import (
    below,
    continued,
    generated_study,
    probability,
    standard_normals,
    study_of,
    unit_cube,
)

ANSWERS = Path(__file__).parents[1] / "fixtures/answers"


def finished(function, threshold, domain, budget):
    study = Study(below(threshold), domain, History.empty(2, 1), initial_size=10)
    return continued(study, function, budget)


def late_mode(x):
    """The load's mode looks mild near the mean, and then drops fast."""
    load, gap = x.T
    first = np.where(load < 3.3, 1.2 - 0.12 * load, 0.804 - 2.01 * (load - 3.3))
    second = np.where(gap > 1.5, 0.78 - 0.15 * gap, 0.555 + 1.2 * (1.5 - gap))
    return np.minimum(first, second)


def test_a_mode_that_begins_far_out_is_found():
    truth = norm.cdf(-3.7) + norm.cdf(-5.2)
    estimate = finished(late_mode, 0, standard_normals(2), 30).estimate
    assert estimate["lower"] <= truth <= estimate["upper"]
    assert_allclose(estimate["probability"], truth, rtol=0.3)


@pytest.mark.parametrize(("name", "truth"), [("zero-interval", 3.2e-5), ("zero-estimate", 7.3e-5)])
def test_a_region_with_failed_runs_in_it_is_never_lost(name, truth):
    rows = np.loadtxt(ANSWERS / f"{name}.csv", delimiter=",", skiprows=1)
    estimate = study_of(lambda _: rows[:, 2], below(0), standard_normals(2), rows[:, :2]).estimate
    assert 0 < estimate["lower"] <= truth <= estimate["upper"]
    assert estimate["upper"] < 1e-3


@pytest.mark.parametrize(("threshold", "truth"), [(5000, 1), (-5000, 0)])
def test_a_threshold_far_from_every_result_gives_a_useful_interval(threshold, truth):
    estimate = study_of(
        lambda x: x.sum(axis=1), below(threshold), unit_cube(2), design(30)
    ).estimate
    assert estimate["probability"] == truth
    assert estimate["lower"] <= truth <= estimate["upper"] < estimate["lower"] + 0.1


def test_a_nearly_exact_model_has_nearly_all_of_its_set_as_the_conservative_one():
    estimate = finished(lambda x: (x**2).sum(axis=1), 0.5, unit_cube(2), 16).estimate
    assert 0.97 * np.pi / 8 < estimate["conservative"]["measure"] <= estimate["lower"] < np.pi / 8


def test_a_jump_is_modelled_without_blurring_the_rest():
    def jump(x):
        return x[:, 0] + 0.3 * np.sin(3 * x[:, 1]) + 2 * (x[:, 1] > 0.3 + 0.5 * x[:, 0])

    grid = sobol(2048, 2, np.random.default_rng(0))
    study = study_of(jump, below(0.7), unit_cube(2), unit_cube(2).design(40, 0))
    (output,) = study.posterior.outputs
    assert output.leader.hyperparameters.changes[0].kind == "step"
    assert np.median(np.abs(output.components[0].predict(grid)[0] - jump(grid))) < 2e-3
    assert output.may_be_rough


def test_the_conservative_set_keeps_clear_of_a_jump_only_where_it_matters():
    def jump(x):
        return x[:, 0] + 0.5 * (x[:, 1] > 0.5)

    study = study_of(jump, below(0.9), unit_cube(2), unit_cube(2).design(60, 0))
    line = np.linspace([0.65, 0.4], [0.65, 0.6], 201)
    edge = line[probability(study, line) >= 0.5, 1].max()
    assert edge == pytest.approx(0.5, abs=0.04)
    # Just below the jump, the first would pass above it too, and the second would not.
    points = np.array([[0.1, 0.48], [0.65, edge - 0.02], [0.65, 0.1]])
    found = study.goal.classify(study.posterior, study.estimate, points)
    assert found["conservative"].tolist() == [True, False, True]


def test_points_near_a_step_are_moved_straight_across_it():
    step = Change("step", 300.0, np.array([[0, 0.6, 0.8, 0, 0, 0]]))
    near, moved = step.across(0.5 + np.outer([0.04, -0.02, 0.2], [0.6, 0.8]), 0.05)
    assert near.tolist() == [True, True, False]
    assert_allclose(moved, 0.5 + np.outer([-0.01, 0.01], [0.6, 0.8]))


def test_noise_beside_a_rare_boundary_keeps_the_interval_open_on_both_sides():
    rng, domain = np.random.default_rng(0), standard_normals(3)
    x = np.vstack([1.6 * domain.design(20, 0), rng.normal([3.5, 0, 0], [0.2, 1, 1], (25, 3))])
    estimate = study_of(lambda x: rng.normal(3.5 - x[:, 0], 0.15), below(0), domain, x).estimate
    assert estimate["lower"] < 0.85 * estimate["probability"]
    assert estimate["lower"] <= norm.cdf(-3.5) <= estimate["upper"] < 4 * estimate["lower"]


@settings(max_examples=10)
@given(
    st.sampled_from([name for name in FAMILIES if name not in (*SET_ASIDE, "noise")]),
    st.sampled_from([0, 1, 2, 4, 5, 7]),
    st.integers(8, 30),
)
def test_the_parts_of_an_answer_agree_with_each_other_and_with_the_runs(family, seed, size):
    problem = Problem.generate(family, seed)
    study = generated_study(problem)
    x = study.domain.design(size, seed)
    study = study.tell(x, problem.simulator()(x))
    estimate, to_points = study.estimate, study.domain.measure.space.to_points
    lower, upper = estimate["lower"], estimate["upper"]
    assert (
        0 <= estimate["conservative"]["measure"] <= lower <= estimate["probability"] <= upper <= 1
    )
    assert lower <= estimate["vorobev"]["measure"] <= upper

    anywhere, weights = problem.points(13, 0)
    found = study.goal.classify(study.posterior, estimate, to_points(anywhere))
    assert (found["inside"] & found["vorobev"])[found["conservative"]].all()
    assert_allclose(weights @ found["inside"], estimate["probability"], rtol=0.25, atol=2e-4)

    inside = problem.inside(study.history.x)
    at_runs = probability(study, to_points(study.history.x))
    assert not (at_runs > estimate["conservative"]["level"])[~inside].any()
    if inside.any() and not inside.all():
        assert 0 < estimate["probability"] < 1
