import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

from benchmarks.functions import branin, hartmann3
from core.samples import Samples
from core.surrogates.kriging.kernels import KERNELS
from core.surrogates.kriging.likelihood import negative_log_likelihood, negative_log_posterior
from core.surrogates.kriging.posterior import Hyperparameters, Kriging
from core.surrogates.kriging.tuning import cold_starts, fit_kriging, tune
from tests.support.problems import design, sampled
from tests.support.reference import each_reference_case

SCALES = [0.4, 0.7, 0.3]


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
def test_the_gradient_is_right(name):
    arguments = KERNELS[name], Samples.merge(*repeated_rows())
    theta = np.log([0.4, 1.7, 0.3, 0.02])
    numerical = approx_fprime(theta, lambda t: negative_log_posterior(t, *arguments)[0], 1e-7)
    assert_allclose(negative_log_posterior(theta, *arguments)[1], numerical, atol=1e-4)


def test_the_likelihood_is_the_density_of_the_contrasts():
    points, values = repeated_rows()
    contrasts = np.diff(np.eye(len(values)), axis=0)

    def mismatch(theta):
        fixed = Hyperparameters("matern52", np.exp(theta[:-1]), np.exp(theta[-1]))
        covariance = fixed.correlation(points, points) + fixed.nugget * np.eye(len(values))
        covariance *= Kriging.condition(Samples.merge(points, values), fixed).variance
        density = multivariate_normal(cov=contrasts @ covariance @ contrasts.T)
        ours = negative_log_likelihood(theta, KERNELS["matern52"], Samples.merge(points, values))[0]
        return ours + density.logpdf(contrasts @ values)

    assert_allclose(mismatch(np.log([*SCALES, 0.1])), mismatch(np.log([1, 2, 0.5, 1e-3])))


def test_clean_data_is_interpolated():
    samples = sampled(branin, 30)
    mean, sd = fit_kriging(samples).predict(samples.points)
    assert_allclose(mean, samples.values, atol=1e-2)
    assert ((sd > 0) & (sd < 1e-2)).all()


def test_a_warm_start_reaches_the_same_optimum_in_fewer_steps():
    samples, cold_steps, warm_steps = sampled(hartmann3, 41, 3), [], []
    start = cold_starts(3)[1]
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
