import numpy as np
import pytest
from scipy import stats

from limen_core.explanation.propagation import OutputDistribution, shapley_effects
from limen_core.model import Model
from limen_core.problem.measure import Measure
from limen_core.problem.samples import Samples
from limen_core.problem.space import Input, Space
from testbed.studies import box, standard_normals

LEVELS = np.array([0.001, 0.05, 0.5, 0.99])


def trained(function, domain, count):
    x = domain.design(count, 0)
    return Model.fit(Samples.merge(domain.measure.space.to_points(x), function(x)), "kriging")


def test_a_lognormal_output_has_its_moments_quantiles_and_histogram():
    domain, truth = standard_normals(2), stats.lognorm(0.5)
    model = trained(lambda x: np.exp(x @ [0.3, 0.4]), domain, 50)
    found = OutputDistribution.of(model, domain.measure, LEVELS, np.random.default_rng(0))
    assert found.mean.value == pytest.approx(truth.mean(), rel=1e-3)
    assert found.sd.value == pytest.approx(truth.std(), rel=5e-3)
    np.testing.assert_allclose(found.quantiles.value, truth.ppf(LEVELS), rtol=0.02)
    np.testing.assert_allclose(found.histogram.value, np.diff(truth.cdf(found.edges)), atol=1e-3)


def test_a_rough_model_has_wide_intervals_that_hold():
    domain, rng = standard_normals(2), np.random.default_rng(0)
    model = trained(lambda x: np.sin(x[:, 0]) + 0.3 * x[:, 1] ** 2, domain, 12)
    found = OutputDistribution.of(model, domain.measure, LEVELS, rng)
    assert found.mean.lower < 0.3 < found.mean.upper
    assert found.mean.upper - found.mean.lower > 0.1
    effects, sine = shapley_effects(model, domain.measure, rng), (1 - np.exp(-2)) / 2
    assert effects.lower[0] < sine / (sine + 0.18) < effects.upper[0]


def test_shapley_effects_of_correlated_inputs_match_the_closed_form():
    """Of a + b. Whenever c comes before b, it takes ρ² of the variance that b would add."""
    domain, rho = standard_normals(3), 0.8
    measure = Measure(domain.measure.space, np.array([[1, 0, 0], [0, 1, rho], [0, rho, 1]]))
    model = trained(lambda x: x[:, 0] + x[:, 1], domain, 20)
    effects = shapley_effects(model, measure, np.random.default_rng(0))
    np.testing.assert_allclose(effects.value, [0.5, 0.5 - rho**2 / 4, rho**2 / 4], atol=0.01)


def test_an_interaction_is_shared_equally():
    domain = box(*(Input(name, -1, 1) for name in "abc"))
    model = trained(lambda x: x[:, 0] + 3 * x[:, 0] * x[:, 1], domain, 30)
    effects = shapley_effects(model, domain.measure, np.random.default_rng(0))
    np.testing.assert_allclose(effects.value, [5 / 8, 3 / 8, 0], atol=0.01)


def test_a_constant_has_no_effects_and_laws_past_the_bounds_are_measured():
    domain, rng = box(Input("a", -1, 1)), np.random.default_rng(0)
    model = trained(lambda x: 0 * x[:, 0] + 7, domain, 8)
    law = standard_normals(1).measure.space.inputs[0].distribution
    measure = Measure(Space((Input("a", -1, 1, distribution=law),)))
    assert not shapley_effects(model, measure, rng).upper.any()
    found = OutputDistribution.of(model, measure, LEVELS, rng)
    assert found.mean.value == pytest.approx(7)
    assert found.outside == pytest.approx(2 * stats.norm.sf(1), abs=1e-3)
