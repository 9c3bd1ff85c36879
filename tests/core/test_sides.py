"""Outputs that jump, tie or span many decades."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from benchmarks.functions import branin
from benchmarks.studies import below, estimate_of, learner_of, run, unit_cube
from core.designs import sobol
from core.ensembles.ensemble import Ensemble
from core.excursion.event import Extreme
from core.excursion.measure import Measure
from core.placeholders import tamed
from core.samples import Samples
from core.space import Input, Space
from tests.support.problems import design

GRID = sobol(8192, 2, np.random.default_rng(9))
AWKWARD = {
    "pass or fail": (lambda x: 1.0 * (x.sum(axis=1) > 1.4), 0.5),
    "a floor at the threshold": (lambda x: np.maximum(0, x.sum(axis=1) - 1.4), 0),
    "a jump": (lambda x: x[:, 0] + 5 * (x.sum(axis=1) > 1.4), 3),
    "a count": (lambda x: np.floor(5 * x.sum(axis=1)), 3),
    "26 decades": (lambda x: np.exp(30 * x.sum(axis=1)), np.exp(15)),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_the_set_is_found_and_the_interval_holds(name):
    function, threshold = AWKWARD[name]
    learner = run(function, below(threshold), unit_cube(2), design(10), 32)
    truth, estimate = function(GRID) <= threshold, estimate_of(learner)
    assert np.mean((learner.model.probability(GRID) >= 0.5) != truth) < 0.015
    assert estimate.lower - 0.002 < truth.mean() < estimate.upper + 0.002
    assert pdist(learner.history.x).min() > 0


@pytest.mark.parametrize("placeholder", [1e30, -1e30, -999, 123456.7])
def test_a_placeholder_does_not_flatten_the_other_results(placeholder):
    def function(x):
        return np.where(x[:, 0] > 0.8, placeholder, branin(x))

    learner, truth = run(function, below(50), unit_cube(2), design(10), 40), function(GRID) <= 50
    assert np.mean((learner.model.probability(GRID) >= 0.5) != truth) < 0.03


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([2, 4, 7, 1e30, -999], [2, 4, 7, 7.5, 1.5]),
        ([2, 4, 7, 1e30, 9999], [2, 4, 7, 7.5, 7.5]),
        ([2, 4, 7, 512, 512], [2, 4, 7, 7.5, 7.5]),
        ([2, 4, 7, 10, 10], None),
        ([2, 4, 7, 50.3, 8.1e9], None),
        ([0, 0, 0, 1000, 1000], None),
    ],
)
def test_only_far_values_that_repeat_or_are_round_are_drawn_in(values, expected):
    samples = Samples.merge(np.arange(5.0)[:, None], np.array(values, dtype=float))
    assert_allclose(tamed(samples, np.array([3.0])).values, expected or values)


def test_a_minimum_is_found_beside_a_penalty():
    def function(x):
        return np.where(x.sum(axis=1) > 1.3, 1e20, branin(x))

    assert run(function, Extreme(0, 1), unit_cube(2), design(10), 40, "ei").best_row()[1] < 0.6


def test_results_rounded_to_the_threshold_are_as_good_as_others():
    def function(x):
        return np.round(branin(x) / 2)

    learner, truth = run(function, below(10), unit_cube(2), design(10), 40), function(GRID) <= 10
    assert np.sum((learner.model.probability(GRID) >= 0.5) != truth) < 0.04 * truth.sum()


def test_exact_results_on_a_grid_are_not_taken_as_rounded():
    x = np.indices((5, 5)).reshape(2, -1).T / 4
    estimate = estimate_of(learner_of(below(1), unit_cube(2), x, x.sum(axis=1)))
    assert estimate.probability == pytest.approx(0.5, abs=0.005)


def test_the_posterior_given_signs_matches_rejection_sampling():
    x, rng = np.array([[0.1], [0.3], [0.6], [0.9]]), np.random.default_rng(0)
    model = learner_of(below(0.5), unit_cube(1), x, np.array([0, 0, 1, 1.0])).model
    prior, grid = model.sides[0].kriging.hyperparameters, np.linspace(0, 1, 11)[:, None]
    r = 5**0.5 * np.abs(grid - grid.T) / prior.length_scales[0]
    draws = rng.multivariate_normal(np.zeros(11), (1 + r + r**2 / 3) * np.exp(-r), 200_000)
    draws += rng.uniform(-5, 5, (len(draws), 1))  # the level has a flat prior
    kept = draws[((draws[:, [1, 3, 6, 9]] > 0) == [True, True, False, False]).all(axis=1)]
    between = [0, 2, 4, 5, 7, 8, 10]
    assert_allclose(model.probability(grid)[between], (kept > 0).mean(axis=0)[between], atol=0.06)


def test_a_smooth_output_is_judged_by_its_values():
    assert learner_of(below(50), unit_cube(2), design(20), branin(design(20))).model.sides == [None]


def test_a_result_at_the_threshold_is_below_it():
    measure, x = Measure(Space((Input("n", 1, 9, whole=True),))), np.arange(1.0, 10)[:, None]
    assert estimate_of(learner_of(below(3), measure, x, x)).probability == pytest.approx(
        1 / 3, 0.01
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_auto_does_not_overshoot_on_an_output_with_a_floor(seed):
    function, x = (
        AWKWARD["a floor at the threshold"][0],
        np.random.default_rng(seed).random((30, 2)),
    )
    errors = Ensemble.fit(Samples.merge(x, function(x)), "auto").mean(GRID) - function(GRID)
    assert np.mean(errors**2) < 0.1 * function(GRID).var()


def test_a_warp_does_not_magnify_a_guess_past_the_samples():
    def function(x):
        return np.logaddexp(0, 20 * (x.sum(axis=1) - 1.4))

    for seed in range(20):
        x = np.random.default_rng(seed).random((25, 2))
        errors = Ensemble.fit(Samples.merge(x, function(x)), "auto").mean(GRID) - function(GRID)
        assert np.mean(errors**2) < 0.75 * function(GRID).var()
