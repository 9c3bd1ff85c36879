import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RBFInterpolator
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVR

from benchmarks.functions import branin, dixon_price, hartmann3
from core.samples import Samples
from core.surrogates.kriging.posterior import Hyperparameters, Kriging
from core.surrogates.kriging.warped import WarpedKriging
from core.surrogates.polynomial import Quadratic
from core.surrogates.rbf import RadialBasis
from core.surrogates.sparse_polynomial import SparsePolynomial
from core.surrogates.svr import SupportVectors
from core.warps import Warp
from tests.support.problems import design, sampled

FITS = {
    "prs": Quadratic.fit,
    "rbf": lambda samples: RadialBasis.fit(samples, shape=0.3, ridge=1e-14),
    "kriging": lambda samples: Kriging.condition(
        samples, Hyperparameters("matern52", [1] * 3, 1e-3)
    ),
    "warped": lambda samples: WarpedKriging.condition(
        samples,
        Hyperparameters("matern52", [1] * 4, 1e-3, additive=True, bends=[1, 0, -1, 0]),
        Warp("log", -4.0, 4.0, -2.0),
        direction=np.array([0.5, -0.3, 0.2]),
    ),
    "doubting": lambda samples: FITS["warped"](samples).doubting(0.3),
}


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_leave_one_out_errors_match_real_refits(fit):
    samples = sampled(hartmann3, 25, 3)
    refits = [fit(samples.take(np.delete(np.arange(25), k))) for k in range(25)]
    predicted = [refit.mean(samples.points[[k]])[0] for k, refit in enumerate(refits)]
    assert_allclose(fit(samples).leave_one_out_errors(), samples.values - predicted, atol=1e-7)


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
    assert_allclose(ours.leave_one_out_errors() ** 2, theirs.cv_results_[:, 0], rtol=1e-5)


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
    errors = SparsePolynomial.fit(Samples.merge(design(60, 8), values)).leave_one_out_errors()
    assert errors.std() > 0.97 * values.std()
