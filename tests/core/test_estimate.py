import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from limen_core.goals.event import Condition, Event
from limen_core.posterior.vorobev import vorobev_deviation, vorobev_level
from limen_core.problem.designs import sobol
from limen_core.problem.domain import Domain
from limen_core.problem.measure import Measure
from testbed.functions import branin
from testbed.problems import design
from testbed.studies import below, probability, standard_normals, study_of, unit_cube


def test_the_vorobev_expectation_has_the_expected_measure():
    probabilities, weights = np.array([1, 0.9, 0.6, 0.4, 0.1, 0]), np.full(6, 1 / 6)
    level = vorobev_level(probabilities, weights)
    assert 0.4 < level <= 0.6
    assert_allclose(vorobev_deviation(probabilities, weights, level), 1 / 6)


def test_conditions_on_one_output_merge():
    tails = Event([Condition(0, -np.inf, 1), Condition(0, 3, np.inf)], needs_all=False)
    assert tails.partitions[0].holds(np.arange(5.0)).tolist() == [True, True, False, False, True]


def test_the_interval_and_the_conservative_set_hold_for_the_mixtures_own_paths():
    rng = np.random.default_rng(0)
    grid, study = sobol(512, 2, rng), study_of(branin, below(50), unit_cube(2), design(14))
    estimate, (output,), paths = study.estimate, study.posterior.outputs, []
    assert len(output.components) > 1
    for weight, model in zip(output.weights, output.components, strict=True):
        at_grid = model.latent.project(grid)
        law = at_grid.mean, model.latent.covariance(at_grid, at_grid), round(2000 * weight)
        drawn = rng.multivariate_normal(*law, method="eigh", check_valid="ignore")
        paths.append(model.warp.inverse(drawn))
    inside, chance = np.vstack(paths) <= 50, probability(study, grid)
    assert_allclose(chance, inside.mean(axis=0), atol=0.05)
    low, median, high = np.quantile(inside.mean(axis=1), [0.025, 0.5, 0.975])
    lower, upper, conservative = estimate["lower"], estimate["upper"], estimate["conservative"]
    assert_allclose(estimate["probability"], median, atol=0.01)
    assert lower < low < high < upper < lower + 2.5 * (high - low)
    assert inside[:, chance > conservative["level"]].all(axis=1).mean() >= 0.95
    assert 0 < conservative["measure"] < lower


@pytest.mark.parametrize(("dimension", "index"), [(2, 1.0), (2, 5.2), (10, 4.75)])
def test_rare_probabilities_match_the_exact_value(dimension, index):
    domain = standard_normals(dimension)
    x = domain.design(8 * dimension, 0) * 1.4
    study = study_of(lambda x: index - x.sum(axis=1) / dimension**0.5, below(0), domain, x)
    assert_allclose(study.estimate["probability"], norm.cdf(-index), rtol=0.03)
    assert_allclose(study.estimate["reliability_index"], index, atol=0.01)


def test_correlation_changes_the_probability_as_theory_says():
    domain = Domain(Measure(standard_normals(2).measure.space, np.array([[1, 0.6], [0.6, 1]])))
    study = study_of(lambda x: 5 - x.sum(axis=1), below(0), domain, domain.design(16, 0))
    assert_allclose(study.estimate["probability"], norm.cdf(-5 / np.sqrt(3.2)), rtol=0.02)
