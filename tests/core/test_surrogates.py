from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RBFInterpolator
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVR

from limen_core.gp.structures import Structure
from limen_core.gp.trend import Trend
from limen_core.gp.tuning import Candidate
from limen_core.gp.warped import WarpedKriging
from limen_core.gp.warps import OutputWarp
from limen_core.problem.samples import Samples
from limen_core.surrogates.polynomial import Quadratic
from limen_core.surrogates.rbf import RadialBasis
from limen_core.surrogates.sparse_polynomial import SparsePolynomial
from limen_core.surrogates.svr import SupportVectors
from testbed.functions import branin, dixon_price, hartmann3
from testbed.problems import design, sampled

PLAIN = Candidate.start(Structure("matern52"), 3)
RICH = Candidate.start(Structure("matern52", Trend(16), ridge=True), 3, np.array([0.5, -0.3, 0.2]))
RICH = replace(RICH, warp=OutputWarp("log", -4.0, 4.0, -2.0))
RICH = RICH.having(input_warps=np.array([1.0, 0, -1, 0]))
FITS = {
    "prs": Quadratic.fit,
    "rbf": lambda samples: RadialBasis.fit(samples, shape=0.3, ridge=1e-14),
    "kriging": lambda samples: WarpedKriging.condition(samples, PLAIN),
    "warped": lambda samples: WarpedKriging(RICH.condition(samples), RICH.warp),
    "guarded": lambda samples: WarpedKriging(RICH.condition(samples), RICH.warp, overshoot=0.3),
}


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_leave_one_out_errors_match_real_refits(fit):
    samples = sampled(hartmann3, 25, 3)
    refits = [fit(samples.take(np.delete(np.arange(25), k))) for k in range(25)]
    predicted = [refit.mean(samples.points[[k]])[0] for k, refit in enumerate(refits)]
    assert_allclose(fit(samples).errors, samples.values - predicted, atol=1e-7)


def test_the_quadratic_is_least_squares():
    samples, terms = sampled(branin, 20), PolynomialFeatures(2).fit_transform
    expected = (
        LinearRegression().fit(terms(samples.points), samples.values).predict(terms(design(5)))
    )
    assert_allclose(Quadratic.fit(samples).mean(design(5)), expected, rtol=1e-7)


def test_with_fewer_samples_than_terms_the_quadratic_is_ridge_regression():
    samples = sampled(hartmann3, 8, 3)
    ours = Quadratic.fit(samples)
    terms = PolynomialFeatures(2, include_bias=False).fit_transform(2 * samples.points - 1)
    penalty = ours.ridge * np.linalg.norm(terms - terms.mean(axis=0), 2) ** 2
    theirs = RidgeCV([penalty], store_cv_results=True).fit(terms, samples.values)
    assert_allclose(ours.mean(samples.points), theirs.predict(terms), atol=1e-7)
    assert_allclose(ours.errors**2, theirs.cv_results_[:, 0], rtol=1e-5)


def test_the_rbf_is_scipys_multiquadric():
    samples = sampled(hartmann3, 25, 3)
    theirs = RBFInterpolator(samples.points, samples.values, kernel="multiquadric", epsilon=1 / 0.3)
    assert_allclose(FITS["rbf"](samples).mean(design(7, 3)), theirs(design(7, 3)), atol=1e-7)


def test_the_svr_is_scikit_learns():
    samples = sampled(hartmann3, 25, 3)
    ours = SupportVectors.fit(samples, (10.0, 3.0, 0.01))
    theirs = SVR(C=10 * samples.span, gamma=3.0, epsilon=0.01 * samples.span)
    expected = theirs.fit(samples.points, samples.values).predict(design(7, 3))
    assert_allclose(ours.mean(design(7, 3)), expected, atol=0.02)
    left_out = theirs.fit(samples.points[1:], samples.values[1:]).predict(samples.points[:1])
    assert_allclose(ours.errors[0], samples.values[0] - left_out, atol=0.02)


def test_the_sparse_polynomial_recovers_a_quartic_from_fewer_samples_than_a_full_one_has_terms():
    fitted = SparsePolynomial.fit(sampled(dixon_price, 80, 5))
    assert_allclose(fitted.mean(design(9, 5)), dixon_price(design(9, 5)), rtol=1e-9)


def test_the_sparse_polynomial_claims_no_skill_on_pure_noise():
    values = np.random.default_rng(0).standard_normal(60)
    errors = SparsePolynomial.fit(Samples.merge(design(60, 8), values)).errors
    assert errors.std() > 0.97 * values.std()
