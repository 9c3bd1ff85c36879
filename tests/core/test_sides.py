"""Outputs that jump, tie or span many decades."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from limen_core.goals.optimum import Optimum
from limen_core.model import Model
from limen_core.problem.designs import sobol
from limen_core.problem.placeholders import find_placeholders
from limen_core.problem.samples import Samples
from limen_core.problem.space import Input
from testbed.functions import branin
from testbed.problems import design
from testbed.studies import below, box, probability, run, study_of, unit_cube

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
    study = run(function, below(threshold), unit_cube(2), design(10), 32)
    truth, estimate = function(GRID) <= threshold, study.estimate
    assert np.mean((probability(study, GRID) >= 0.5) != truth) < 0.03
    assert estimate["lower"] - 0.002 < truth.mean() < estimate["upper"] + 0.002
    assert pdist(study.history.x).min() > 0


@pytest.mark.parametrize("placeholder", [1e30, -1e30, -999, 123456.7])
def test_a_placeholder_does_not_flatten_the_other_results(placeholder):
    def function(x):
        return np.where(x[:, 0] > 0.8, placeholder, branin(x))

    study, truth = run(function, below(50), unit_cube(2), design(10), 40), function(GRID) <= 50
    assert np.mean((probability(study, GRID) >= 0.5) != truth) < 0.03


@pytest.mark.parametrize(
    ("ordinary", "placeholders"),
    [
        ([2, 4, 7], [1e30, -999]),
        ([2, 4, 7], [1e30, 9999]),
        ([2, 4, 7], [512, 512]),
        ([2, 3, 4, 7], [1e30, 2e30, 3e30]),
        ([2, 4, 7, np.nan], [2e30]),
        ([2, 4, 7], [3.4028235e38, -999.25]),
        ([2, 2, 4, 4, 8, 8, 16, 64, 64], []),
        ([2, 4, 7, 10, 10], []),
        ([2, 4, 7, 40, 100], []),
        ([120, 340, 410, 560, 1000], []),
        ([1, 2, 4, 7, 30, 500, 2e4, 1e7], []),
        ([0, 0, 0, 1000, 1000], []),
    ],
)
def test_only_values_that_lie_far_apart_are_placeholders(ordinary, placeholders):
    values = np.array(ordinary + placeholders, dtype=float)
    found = find_placeholders(np.arange(len(values))[:, None], values, np.array([3.0]))
    assert values[found].tolist() == placeholders


def test_a_placeholder_spoils_neither_its_points_other_result_nor_the_declared_noise():
    study = study_of(branin, below(50), unit_cube(2), design(20)[:0])
    study = study.tell(design(20), branin(design(20)), noise_sd=np.full(20, 0.1))
    (samples,) = study.tell(design(20)[:1], np.array([1e30])).samples
    assert_allclose(samples.noise.max(), 0.01)
    assert max(samples.values.max(), samples.scatter.max() ** 0.5) < 400


def test_a_minimum_is_found_beside_a_penalty():
    def function(x):
        return np.where(x.sum(axis=1) > 1.3, 1e20, branin(x))

    assert run(function, Optimum(0), unit_cube(2), design(10), 40).estimate["best"]["y"] < 0.6


def test_results_rounded_to_the_threshold_are_as_good_as_others():
    def function(x):
        return np.round(branin(x) / 2)

    study, truth = run(function, below(10), unit_cube(2), design(10), 40), function(GRID) <= 10
    assert np.sum((probability(study, GRID) >= 0.5) != truth) < 0.04 * truth.sum()


def test_exact_results_on_a_grid_are_not_taken_as_rounded():
    x = np.indices((5, 5)).reshape(2, -1).T / 4
    estimate = study_of(lambda x: x.sum(axis=1), below(1), unit_cube(2), x).estimate
    assert estimate["probability"] == pytest.approx(0.5, abs=0.005)


def test_the_posterior_given_signs_matches_rejection_sampling():
    x, rng = np.array([[0.1], [0.3], [0.6], [0.9]]), np.random.default_rng(0)
    study = study_of(lambda x: 1.0 * (x > 0.5), below(0.5), unit_cube(1), x)
    prior, grid = study.posterior.outputs[0].leader.hyperparameters, np.linspace(0, 1, 11)[:, None]
    r = 5**0.5 * np.abs(grid - grid.T) / prior.length_scales[0]
    draws = rng.multivariate_normal(np.zeros(11), (1 + r + r**2 / 3) * np.exp(-r), 200_000)
    draws += rng.uniform(-5, 5, (len(draws), 1))  # the level has a flat prior
    kept = draws[((draws[:, [1, 3, 6, 9]] > 0) == [True, True, False, False]).all(axis=1)]
    between = [0, 2, 4, 5, 7, 8, 10]
    assert_allclose(probability(study, grid)[between], (kept > 0).mean(axis=0)[between], atol=0.06)


def test_a_smooth_output_is_judged_by_its_values():
    assert study_of(branin, below(50), unit_cube(2), design(20)).posterior.outputs[0].sides is None


def test_a_result_at_the_threshold_is_below_it():
    domain, x = box(Input("n", 1, 9, whole=True)), np.arange(1.0, 10)[:, None]
    estimate = study_of(np.positive, below(3), domain, x).estimate
    assert estimate["probability"] == pytest.approx(1 / 3, 0.01)


@pytest.mark.parametrize("seed", [1, 2])
def test_auto_does_not_overshoot_on_an_output_with_a_floor(seed):
    function, x = (
        AWKWARD["a floor at the threshold"][0],
        np.random.default_rng(seed).random((30, 2)),
    )
    errors = Model.fit(Samples.merge(x, function(x)), "auto").mean(GRID) - function(GRID)
    assert np.mean(errors**2) < 0.1 * function(GRID).var()


def test_a_warp_does_not_magnify_a_guess_past_the_samples():
    def function(x):
        return np.logaddexp(0, 20 * (x.sum(axis=1) - 1.4))

    for seed in range(20):
        x = np.random.default_rng(seed).random((25, 2))
        errors = Model.fit(Samples.merge(x, function(x)), "auto").mean(GRID) - function(GRID)
        assert np.mean(errors**2) < 0.75 * function(GRID).var()
