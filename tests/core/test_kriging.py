import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

from benchmarks.functions import branin, hartmann3
from core.compiled import decay
from core.samples import Samples
from core.surrogates.kriging.kernels import KERNELS
from core.surrogates.kriging.likelihood import Cost
from core.surrogates.kriging.posterior import Hyperparameters, Kriging
from core.surrogates.kriging.terms import terms_of
from core.surrogates.kriging.tuning import (
    cold_start,
    cold_starts,
    fit_kriging,
    tune,
    tune_with_warp,
)
from core.warps import Warp
from tests.support.problems import design, sampled
from tests.support.reference import each_reference_case

SCALES = [0.4, 0.7, 0.3]
RICH = {"trend": "quadratic", "additive": True, "bends": [1.0, -2.0, 0.0]}
NOISE_SD = np.array([0.1, 1e-8, 0.3, *[np.nan] * 9, 0.2, 0.05, np.nan])


def prior_correlation(prior, a, b):
    stationary = KERNELS[prior.kernel].correlation(prior.scale(a), prior.scale(b))
    return stationary + prior.features(a) @ prior.features(b).T


def test_the_vectorised_exponential_is_exact_to_rounding():
    s = np.concatenate([[0, 1e-300], np.random.default_rng(0).uniform(0, 300, 2000)])
    assert_allclose(list(map(decay, s)), np.exp(-s), rtol=5e-16)
    assert 0 < decay(np.inf) < 1e-100


def test_the_terms_are_chebyshev_polynomials_and_products():
    x = np.random.default_rng(0).uniform(-1, 1, (5, 3))
    singles = np.polynomial.chebyshev.chebvander(x, 16)[..., 1:].reshape(5, -1)
    expected = np.c_[singles, x[:, [0, 0, 1]] * x[:, [1, 2, 2]]]
    assert_allclose(terms_of(3, "quadratic", True).at((x + 1) / 2), expected, atol=1e-12)


def repeated_rows():
    points = np.vstack([design(12, 3), design(12, 3)[[0, 0, 5]]])
    return points, hartmann3(points) + 0.05 * np.random.default_rng(0).standard_normal(15)


@each_reference_case
def test_the_posterior_matches_dicekriging(case):
    kriging, projection = case.kriging, case.kriging.project(case.candidates)
    assert_allclose(kriging.trend, case.trend, rtol=1e-9)
    assert_allclose(kriging.predict(case.candidates), [case.mean, case.sd], rtol=1e-9)
    assert_allclose(kriging.mean(case.candidates), case.mean, rtol=1e-9)
    assert_allclose(kriging.covariance(projection, projection), case.covariance, rtol=1e-8)


@each_reference_case
def test_leave_one_out_matches_dicekriging(case):
    order = np.lexsort(case.x.T[::-1])
    errors, sd = case.kriging.leave_one_out()
    assert_allclose(errors, (case.y - case.loo_mean)[order], rtol=1e-8)
    assert_allclose(sd, case.loo_sd[order], rtol=1e-8)


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("squared_exponential", RBF(SCALES)),
        ("matern32", Matern(SCALES, nu=1.5)),
        ("matern52", Matern(SCALES, nu=2.5)),
    ],
)
def test_merged_repeats_match_scikit_learn_on_all_rows(name, theirs):
    points, values = repeated_rows()
    ours = Kriging.condition(
        Samples.merge(points, values), Hyperparameters(name, SCALES, 0.01), 2.0
    )
    # A constant with a huge variance is ordinary Kriging's unknown trend.
    peer = GaussianProcessRegressor(2.0 * theirs + ConstantKernel(1e6), alpha=0.02, optimizer=None)
    expected = peer.fit(points, values).predict(design(9, 3, seed=1), return_std=True)
    assert_allclose(ours.predict(design(9, 3, seed=1)), expected, atol=1e-5)


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize(("options", "warp"), [({}, None), (RICH, 1.5), ({"trend": "linear"}, 0.0)])
def test_the_gradient_is_right(name, declared, options, warp):
    samples = Samples.merge(*repeated_rows(), NOISE_SD if declared else None).standardised()
    start = Hyperparameters(name, [0.4, 1.7, 0.3], 0.02, **options, variance=0.3 * declared or None)
    cost = Cost(samples, start, warp)
    theta = cost.first + 0.1 * np.random.default_rng(0).standard_normal(len(cost.first))
    numerical = approx_fprime(theta, lambda theta: cost(theta)[0], 1e-7)
    assert_allclose(cost(theta)[1], numerical, atol=1e-4)


def test_the_likelihood_is_the_density_of_the_contrasts_whatever_the_structure():
    points, values = repeated_rows()
    samples, contrasts = Samples.merge(points, values), np.diff(np.eye(len(values)), axis=0)

    def mismatch(fixed):
        kriging, cost = Kriging.condition(samples, fixed), Cost(samples, fixed)
        covariance = kriging.variance * prior_correlation(fixed, points, points)
        covariance += kriging.noise_variance * np.eye(len(values))
        density = multivariate_normal(cov=contrasts @ covariance @ contrasts.T)
        return cost.likelihood(cost.first)[0] + density.logpdf(contrasts @ values)

    plain = mismatch(Hyperparameters("matern52", SCALES, 0.1))
    assert_allclose(mismatch(Hyperparameters("matern32", [1, 2, 0.5], 1e-3, **RICH)), plain)


def test_a_rich_prior_with_declared_noise_matches_the_textbook_formulas_on_all_rows():
    (points, values), new = repeated_rows(), 1.4 * design(9, 3, seed=1) - 0.2
    fixed = Hyperparameters("matern52", SCALES, 0.01, **RICH)
    ours = Kriging.condition(Samples.merge(points, values, NOISE_SD), fixed, 2.0)

    def prior(a, b):
        return 2.0 * prior_correlation(fixed, a, b) + 1e6

    noise = np.nan_to_num(NOISE_SD**2, nan=0.02 * fixed.amplitude)
    gain = np.linalg.solve(prior(points, points) + np.diag(noise), prior(points, new)).T
    expected, projection = prior(new, new) - gain @ prior(points, new), ours.project(new)
    assert_allclose([ours.mean(new), projection.mean], [gain @ values] * 2, atol=1e-5)
    assert_allclose(ours.covariance(projection, projection), expected, atol=1e-4)
    assert_allclose(projection.variance, expected.diagonal(), atol=1e-4)


def test_costs_tell_which_structure_and_warp_made_the_data():
    additive = sampled(lambda x: np.sin(6 * x).sum(axis=1), 40, 4)
    starts = [*cold_starts(4).values(), cold_start("matern52", 4, additive=True)]
    assert min(starts, key=lambda start: tune(additive, start)[0]).additive

    start = cold_start("squared_exponential", 2)
    for outer, strength in [(np.exp, 6), (np.positive, 0)]:
        samples = sampled(lambda x, outer=outer: 1e5 * outer(3 * np.sin(2 * x).sum(axis=1)), 25)
        warps = [Warp(), Warp.log(samples, 5), Warp.asinh(samples, 0.01)]
        costs = [tune(w.apply(samples), start)[0] - w.log_jacobian(samples) for w in warps]
        assert np.argmin(costs) == bool(strength)
        found = tune_with_warp(samples, start, Warp("log"))[2].strength
        assert_allclose(
            found, strength and np.log(samples.values.max() / samples.values.min()), atol=0.1
        )


def test_the_cost_of_a_linear_warp_is_that_of_none():
    samples, start = Samples.merge(*repeated_rows(), NOISE_SD), cold_start("matern52", 3)
    scaled = tune_with_warp(samples, start, Warp("identity", 5.0, 1e-4))[0]
    assert_allclose(scaled, tune(samples, start)[0], atol=1e-3)


def test_clean_data_is_interpolated():
    samples = sampled(branin, 30)
    mean, sd = fit_kriging(samples).predict(samples.points)
    assert_allclose(mean, samples.values, atol=1e-2)
    assert ((sd > 0) & (sd < 1e-2)).all()


def test_a_warm_start_reaches_the_same_optimum_in_fewer_steps():
    samples, cold_steps, warm_steps = sampled(hartmann3, 41, 3), [], []
    start = cold_start("matern52", 3)
    earlier = tune(samples.take(np.arange(40)), start)[1]
    cold, warm = tune(samples, start, cold_steps.append), tune(samples, earlier, warm_steps.append)
    assert warm[0] <= cold[0] + 0.05
    assert len(warm_steps) < len(cold_steps) / 2


def test_a_singular_matrix_gets_a_small_jitter_that_is_reported():
    fixed = Hyperparameters("squared_exponential", [5.0, 5.0], nugget=0.0)
    assert 0 < Kriging.condition(sampled(branin, 60), fixed).jitter < 1e-10


def test_many_predictions_take_memory_for_the_results_alone():
    kriging, points = fit_kriging(sampled(branin, 100)), np.random.default_rng(0).random((10**5, 2))
    tracemalloc.start()
    kriging.predict(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(points) * 100 / 10
