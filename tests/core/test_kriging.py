import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

from limen_core.fast.jit import decay
from limen_core.gp.changes import Change
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kernels import KERNELS
from limen_core.gp.kriging import Kriging
from limen_core.gp.likelihood import negative_log_likelihood
from limen_core.gp.selection import Effort, select
from limen_core.gp.structures import PLAIN, Structure
from limen_core.gp.trend import Trend
from limen_core.gp.tuning import Candidate, Objective
from limen_core.gp.warps import OutputWarp
from limen_core.problem.samples import Samples
from testbed.functions import branin, hartmann3
from testbed.problems import design, sampled
from tests.support.reference import each_reference_case

SCALES = np.array([0.4, 0.7, 0.3])
RICH = {
    "trend": Trend(16, pairs=True),
    "trend_variances": np.linspace(0.1, 1e-4, 51),
    "input_warps": np.array([1.0, -2.0, 0.0]),
}
SURFACES = np.random.default_rng(0).normal(0, 0.5, (3, 10))
CHANGES = {
    "length_scales": np.array([0.4, 1.7, 0.3, 1, 0.8]),
    "changes": [Change("step", 4.0, SURFACES[:1]), Change("kink", 6.0, SURFACES[1:])],
}
RIDGE = {
    "length_scales": np.array([0.4, 1.7, 0.3, 1]),
    "trend": Trend(2),
    "trend_variances": np.full(8, 0.1),
    "ridge": np.array([0.5, -0.3, 0.2]),
}
NOISE_SD = np.array([0.1, 1e-8, 0.3, *[np.nan] * 9, 0.2, 0.05, np.nan])


def fit_kriging(samples):
    return select(samples, PLAIN, Effort())[0].condition(samples)


def start(kernel, dimension, **options):
    return Candidate.start(Structure(kernel, **options), dimension)


def prior_correlation(prior, a, b):
    stationary = KERNELS[prior.kernel].correlation(prior.scaled(a), prior.scaled(b))
    return stationary + prior.features(a) @ prior.features(b).T


def test_the_vectorised_exponential_is_exact_to_rounding():
    s = np.concatenate([[0, 1e-300], np.random.default_rng(0).uniform(0, 300, 2000)])
    assert_allclose(list(map(decay, s)), np.exp(-s), rtol=5e-16)
    assert 0 < decay(np.inf) < 1e-100


def test_the_terms_are_chebyshev_polynomials_and_products():
    x = np.random.default_rng(0).uniform(-1, 1, (5, 3))
    singles = np.polynomial.chebyshev.chebvander(x, 16)[..., 1:].reshape(5, -1)
    expected = np.c_[singles, x[:, [0, 0, 1]] * x[:, [1, 2, 2]]]
    assert_allclose(Trend(16, pairs=True).terms((x + 1) / 2), expected, atol=1e-12)


def repeated_rows():
    points = np.vstack([design(12, 3), design(12, 3)[[0, 0, 5]]])
    return points, hartmann3(points) + 0.05 * np.random.default_rng(0).standard_normal(15)


@each_reference_case
def test_the_posterior_matches_dicekriging(case):
    kriging, projection = case.kriging, case.kriging.project(case.candidates)
    assert_allclose(kriging.level, case.trend, rtol=1e-9)
    assert_allclose(kriging.predict(case.candidates), [case.mean, case.sd], rtol=1e-9)
    assert_allclose(kriging.mean(case.candidates), case.mean, rtol=1e-9)
    assert_allclose(kriging.covariance(projection, projection), case.covariance, rtol=1e-8)


@each_reference_case
def test_leave_one_out_matches_dicekriging(case):
    order = np.lexsort(case.x.T[::-1])
    errors, sd = case.kriging.leave_one_out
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
@pytest.mark.parametrize(
    ("options", "warp"), [({}, None), (RICH, 1.5), (RIDGE, 0.0), (CHANGES, 0.5)]
)
def test_the_gradient_is_right(name, declared, options, warp):
    samples = Samples.merge(*repeated_rows(), NOISE_SD if declared else None).standardised()
    prior = Hyperparameters(name, np.array([0.4, 1.7, 0.3]), 0.02, variance=0.3 * declared or None)
    cost = Objective(samples, replace(prior, **options), warp)
    theta = cost.first + 0.1 * np.random.default_rng(0).standard_normal(len(cost.first))
    theta[cost.first == 0] = 0  # a warp starts here, where its formulas are 0/0
    numerical = approx_fprime(theta, lambda theta: cost(theta)[0], 1e-7)
    assert_allclose(cost(theta)[1], numerical, atol=1e-4)


def test_the_likelihood_is_the_density_of_the_contrasts_whatever_the_structure():
    points, values = repeated_rows()
    samples, contrasts = Samples.merge(points, values), np.diff(np.eye(len(values)), axis=0)

    def mismatch(fixed):
        kriging = Kriging.condition(samples, fixed)
        covariance = kriging.variance * prior_correlation(fixed, points, points)
        covariance += kriging.noise_variance * np.eye(len(values))
        density = multivariate_normal(cov=contrasts @ covariance @ contrasts.T)
        return negative_log_likelihood(samples, fixed)[0] + density.logpdf(contrasts @ values)

    plain = mismatch(Hyperparameters("matern52", SCALES, 0.1))
    assert_allclose(
        mismatch(Hyperparameters("matern32", np.array([1, 2, 0.5]), 1e-3, **RICH)), plain
    )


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
    found = select(additive, [*PLAIN, Structure("matern52", Trend(16))], Effort())
    assert found[0].structure.trend.degree

    for outer, strength in [(np.exp, 6), (np.positive, 0)]:
        samples = sampled(lambda x, outer=outer: 1e5 * outer(3 * np.sin(2 * x).sum(axis=1)), 25)
        forms = "identity", "log", "asinh"
        tuned = [start("squared_exponential", 2, output_warp=form).tuned(samples) for form in forms]
        assert np.argmin([candidate.cost for candidate in tuned]) == bool(strength)
        decades = np.log(samples.values.max() / samples.values.min())
        assert_allclose(tuned[1].warp.strength, strength and decades, atol=0.1)


def test_the_cost_is_a_density_of_the_values_in_their_own_unit():
    samples = Samples.merge(*repeated_rows(), NOISE_SD)
    scaled = OutputWarp("identity", 5.0, 1e-4).apply(samples)
    costs = [start("matern52", 3).tuned(each).cost for each in (samples, scaled)]
    assert_allclose(
        costs[1] - costs[0], (len(samples) + samples.repeats - 1) * np.log(1e4), atol=1e-3
    )


def test_clean_data_is_interpolated():
    samples = sampled(branin, 30)
    mean, sd = fit_kriging(samples).predict(samples.points)
    assert_allclose(mean, samples.values, atol=1e-2)
    assert ((sd > 0) & (sd < 1e-2)).all()


def test_a_warm_start_reaches_the_same_optimum_in_fewer_steps():
    samples, cold_steps, warm_steps = sampled(hartmann3, 41, 3), [], []
    earlier = start("matern52", 3).tuned(samples.take(np.arange(40)))
    cold = start("matern52", 3).tuned(samples, progress=cold_steps.append)
    assert earlier.tuned(samples, progress=warm_steps.append).cost <= cold.cost + 0.05
    assert len(warm_steps) < len(cold_steps) / 2


def test_a_singular_matrix_gets_a_small_jitter_that_is_reported():
    fixed = Hyperparameters("squared_exponential", np.array([5.0, 5.0]), nugget=0.0)
    assert 0 < Kriging.condition(sampled(branin, 60), fixed).jitter < 1e-10


def test_many_predictions_take_memory_for_the_results_alone():
    kriging, points = fit_kriging(sampled(branin, 100)), np.random.default_rng(0).random((10**5, 2))
    tracemalloc.start()
    kriging.predict(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(points) * 100 / 10
