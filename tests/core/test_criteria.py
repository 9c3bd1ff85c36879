from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.stats import norm

from limen_core.criteria import CRITERIA, bichon, misclassification, variance
from limen_core.criteria.acquisition import IntegralAcquisition, PointwiseAcquisition
from limen_core.criteria.bichon import feasibility_series, log_expected_feasibility
from limen_core.criteria.criterion import Target
from limen_core.gp.kriging import Kriging
from limen_core.gp.lookahead import Lookahead
from limen_core.problem.samples import Samples
from tests.support.reference import each_reference_case


def pointwise(name, case, pending):
    target = Target(case.kriging, case.threshold)
    return PointwiseAcquisition(CRITERIA[name], target, Lookahead.of(case.kriging, pending))


def over_reference(rule, case, pending):
    local, points = pointwise("u", case, pending), case.integration_points
    weights = np.full(len(points), 1 / len(points))
    return IntegralAcquisition.over(rule, local, local.lookahead.at(points), weights)


def sur_bichon(case, pending, alpha=1.0):
    return over_reference(partial(bichon.sur_bichon, alpha=alpha, tolerance=1e-13), case, pending)


def value(name, case, pending, points):
    acquisition = pointwise(name, case, pending)
    return np.exp(acquisition.log_value(acquisition.lookahead.at(points)))


def expected(criterion, points):
    return criterion.expected_uncertainty(criterion.lookahead.at(points))


@pytest.mark.parametrize("gap", [0, 0.3, -2, -9, 45, -2000])
@pytest.mark.parametrize("band", [1e-9, 1e-4, 0.01, 0.5, 2])
def test_log_feasibility_matches_quadrature_far_into_the_tails(gap, band):
    # With s measured from the band's near edge, the density's largest factor comes out in front.
    edge = max(abs(gap) - band, 0)

    def integrand(s):
        return (band - abs(band - s)) * np.exp((edge**2 - (abs(gap) - band + s) ** 2) / 2)

    end = min(2 * band, 60 / max(edge, 1))
    integral = quad(integrand, 0, end, points=[min(band, end)], epsabs=0, epsrel=1e-8)[0]
    ours = log_expected_feasibility(np.array([3.0 * gap]), np.array([3.0]), np.array([3 * band]))
    assert_allclose(ours, np.log(3 * integral) + norm.logpdf(edge), rtol=0, atol=1e-5)


def test_feasibility_is_defined_with_no_uncertainty():
    logs = log_expected_feasibility(np.array([0, 1, 0.25]), np.zeros(3), np.array([0, 0, 1.0]))
    assert_allclose(np.exp(logs), [0, 0, 0.75])


@pytest.mark.parametrize("t", [0, 1, -1.7320508, -6, 25])
@pytest.mark.parametrize("ratio", [1e-8, 0.3, 1])
def test_the_series_sums_to_the_closed_form(t, ratio):
    one = np.ones(1)
    series = feasibility_series(t * one, 2.0, one, 1e-12)[:, 0]
    closed = np.exp(log_expected_feasibility(t * one, one, 2 * np.sqrt(ratio) * one))
    assert_allclose(series @ ratio ** np.arange(1, len(series) + 1), closed, rtol=1e-6)


@each_reference_case
@pytest.mark.parametrize("name", ["bichon", "ranjan", "tmse"])
def test_pointwise_criteria_match_kriginv(case, name):
    ours = value(name, case, case.pending[:0], case.candidates)
    assert_allclose(ours, getattr(case, name), rtol=1e-7)


@each_reference_case
def test_integral_criteria_match_kriginv(case):
    for rule, pending, key in [
        (misclassification.sur_variance, case.pending[:0], "sur_variance"),
        (misclassification.sur_variance, case.pending, "sur_variance_with_pending"),
        (
            partial(misclassification.sur_vorobev, level=0.4),
            case.pending[:0],
            "sur_vorobev_level_0.4",
        ),
        (variance.imse, case.pending[:0], "imse"),
    ]:
        ours = expected(over_reference(rule, case, pending), case.candidates)
        assert_allclose(ours, getattr(case, key), rtol=1e-5, err_msg=key)


@each_reference_case
def test_the_other_pointwise_criteria_match_monte_carlo(case):
    draws = case.mean + case.sd * norm.ppf((np.arange(10**5) + 0.5) / 10**5)[:, None]
    below = np.mean(draws < case.threshold, axis=0)
    margin = 1e-3 * np.ptp(case.y)
    for name, values in {
        "mse": draws.var(axis=0),
        "u": np.minimum(below, 1 - below),
        "ei": np.maximum(case.threshold - draws, 0).mean(axis=0),
        "pi": np.mean(draws < case.threshold - margin, axis=0),
    }.items():
        ours = value(name, case, case.pending[:0], case.candidates)
        assert_allclose(ours, values, rtol=1e-3, atol=3e-5, err_msg=name)


@each_reference_case
def test_mmse_is_the_largest_variance_of_a_real_refit_with_noise(case):
    noisy = replace(case.kriging.hyperparameters, nugget=0.05)

    def refit(points):
        samples = Samples.merge(np.vstack([case.x, points]), np.r_[case.y, np.zeros(len(points))])
        return Kriging.condition(samples, noisy, case.variance)

    before = SimpleNamespace(**vars(case) | {"kriging": refit(case.pending[:0])})
    after = refit(np.vstack([case.pending, case.candidates[:1]]))
    ours = expected(over_reference(variance.mmse, before, case.pending), case.candidates[:1])
    assert_allclose(ours, after.predict(case.integration_points)[1].max() ** 2)


@each_reference_case
@pytest.mark.parametrize(
    "name", [name for name, c in CRITERIA.items() if not c.integral and c.seeks != "improvement"]
)
def test_a_pending_point_is_worth_nothing(case, name):
    before, after = (value(name, case, case.pending[:n], case.pending) for n in (0, 2))
    assert (after <= 1e-5 * before).all()


@each_reference_case
def test_sur_bichon_matches_its_definition(case):
    for pending, alpha, values in [
        (case.pending[:0], 1, case.sur_bichon),
        (case.pending[:0], 2, case.sur_bichon_alpha2),
        (case.pending, 1, case.sur_bichon_with_pending),
    ]:
        assert_allclose(expected(sur_bichon(case, pending, alpha), case.candidates), values, 1e-6)


@each_reference_case
def test_pending_points_may_be_added_one_by_one_or_twice(case):
    criterion = sur_bichon(case, case.pending[:0])
    for point in case.pending:
        criterion = criterion.including(criterion.lookahead.at(point[None]))
    repeated = sur_bichon(case, np.vstack([case.pending, case.pending, case.x[:2]]))
    for variant in (criterion, repeated):
        assert_allclose(expected(variant, case.candidates), case.sur_bichon_with_pending, 1e-6)


@each_reference_case
def test_sur_bichon_is_the_mean_uncertainty_after_simulated_results(case):
    kriging, rng = case.kriging, np.random.default_rng(0)
    new = np.vstack([case.pending, case.candidates[1]])
    at_new = kriging.project(new)
    outcomes = []
    for results in rng.multivariate_normal(at_new.mean, kriging.covariance(at_new, at_new), 2000):
        samples = Samples.merge(np.vstack([case.x, new]), np.r_[case.y, results])
        refit = Kriging.condition(samples, kriging.hyperparameters, kriging.variance)
        mean, sd = refit.predict(case.integration_points)
        outcomes.append(np.maximum(sd - np.abs(case.threshold - rng.normal(mean, sd)), 0).mean())
    ours = expected(sur_bichon(case, case.pending), case.candidates[[1]])[0]
    assert abs(ours - np.mean(outcomes)) < 4 * np.std(outcomes) / np.sqrt(len(outcomes))


@each_reference_case
def test_a_run_never_adds_uncertainty_and_a_repeat_removes_none(case):
    criterion = sur_bichon(case, case.pending)
    anywhere = np.random.default_rng(0).random((300, 2))
    assert (expected(criterion, anywhere) <= criterion.uncertainty * (1 + 1e-12)).all()
    repeats = np.vstack([case.x, case.pending])
    assert_allclose(expected(criterion, repeats), criterion.uncertainty, rtol=1e-6)
