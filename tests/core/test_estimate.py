import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from benchmarks.functions import branin
from benchmarks.studies import below, estimate_of, learner_of, standard_normals, unit_cube
from core.designs import sobol
from core.excursion.event import Condition, Event
from core.excursion.filling import planned_points
from core.excursion.measure import Measure
from core.excursion.vorobev import vorobev_deviation, vorobev_level
from tests.support.problems import design


def test_the_vorobev_expectation_has_the_expected_measure():
    probabilities, weights = np.array([1, 0.9, 0.6, 0.4, 0.1, 0]), np.full(6, 1 / 6)
    level = vorobev_level(probabilities, weights)
    assert 0.4 < level <= 0.6
    assert_allclose(vorobev_deviation(probabilities, weights, level), 1 / 6)


def test_conditions_on_one_output_merge():
    tails = Event([Condition(0, -np.inf, 1), Condition(0, 3, np.inf)], needs_all=False)
    assert tails.partitions[0].holds(np.arange(5.0)).tolist() == [True, True, False, False, True]


def test_the_interval_and_the_conservative_set_hold_for_the_models_own_paths():
    rng = np.random.default_rng(0)
    grid = sobol(1024, 2, rng)
    learner = learner_of(below(50), unit_cube(2), design(14), branin(design(14)))
    estimate, (gauge,) = estimate_of(learner), learner.model.gauges
    at_grid = gauge.response.kriging.project(grid)
    covariance = gauge.response.kriging.covariance(at_grid, at_grid)
    paths = rng.multivariate_normal(
        at_grid.mean, covariance, 2000, method="eigh", check_valid="ignore"
    )
    inside, probability = paths <= gauge.warped.cuts[0], learner.model.probability(grid)
    assert_allclose(probability, inside.mean(axis=0), atol=0.05)
    low, median, high = np.quantile(inside.mean(axis=1), [0.025, 0.5, 0.975])
    assert_allclose(estimate.probability, median, atol=0.01)
    assert estimate.lower < low < high < estimate.upper < estimate.lower + 2.5 * (high - low)
    assert inside[:, probability > estimate.conservative.level].all(axis=1).mean() >= 0.95
    assert 0 < estimate.conservative.measure < estimate.lower


@pytest.mark.parametrize(("dimension", "index"), [(2, 1.0), (2, 5.2), (10, 4.75)])
def test_rare_probabilities_match_the_exact_value(dimension, index):
    measure = standard_normals(dimension)
    x = planned_points(measure, 8 * dimension, 0) * 1.4
    estimate = estimate_of(learner_of(below(0), measure, x, index - x.sum(axis=1) / dimension**0.5))
    assert_allclose(estimate.probability, norm.cdf(-index), rtol=0.03)
    assert_allclose(estimate.reliability_index, index, atol=0.01)


def test_correlation_changes_the_probability_as_theory_says():
    measure = Measure(standard_normals(2).space, np.array([[1, 0.6], [0.6, 1]]))
    x = planned_points(measure, 16, 0)
    estimate = estimate_of(learner_of(below(0), measure, x, 5 - x.sum(axis=1)))
    assert_allclose(estimate.probability, norm.cdf(-5 / np.sqrt(3.2)), rtol=0.02)
