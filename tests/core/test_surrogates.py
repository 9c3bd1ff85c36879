import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RBFInterpolator
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.preprocessing import PolynomialFeatures

from benchmarks.functions import branin, hartmann3
from core.surrogates.kriging.posterior import Hyperparameters, Kriging
from core.surrogates.polynomial import Quadratic
from core.surrogates.rbf import RadialBasis
from tests.support.problems import design, sampled

FITS = {
    "prs": Quadratic.fit,
    "rbf": lambda samples: RadialBasis.fit(samples, shape=0.3, ridge=1e-14),
    "kriging": lambda samples: Kriging.condition(
        samples, Hyperparameters("matern52", [1] * 3, 1e-3)
    ),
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
