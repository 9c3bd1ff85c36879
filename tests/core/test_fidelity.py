"""Co-Kriging against dense linear algebra, and its likelihood against finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import RBF

from limen_core.fidelity.cokriging import Below, CoKriging, error_covariance
from limen_core.fidelity.model import fit_levels
from limen_core.fidelity.tuning import _Objective
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kriging import Kriging
from limen_core.gp.warped import WarpedKriging
from limen_core.gp.warps import OutputWarp
from limen_core.problem.samples import Samples

CHEAP, FINE, NEW = (np.random.default_rng(n).random((n, 2)) for n in (9, 7, 5))
SMOOTH = Hyperparameters("squared_exponential", np.array([0.3, 0.4]), 1e-12)


def cheap(x):
    return np.sin(5 * x[:, 0]) + x[:, 1]


def fine(x):
    return 1.5 * cheap(x) + x[:, 0] * x[:, 1]


def below():
    latent = Kriging.condition(Samples.merge(CHEAP, cheap(CHEAP)), SMOOTH)
    return Below(WarpedKriging(latent, OutputWarp()))


def conditioned(prior, values):
    """Ordinary Kriging's mean and covariance at the points of `prior` after those with values."""
    n = len(values)
    bordered = np.block([[prior[:n, :n], np.ones((n, 1))], [np.ones(n), 0]])
    across = np.vstack([prior[:n, n:], np.ones(len(prior) - n)])
    weights = np.linalg.solve(bordered, across)
    return values @ weights[:n], prior[n:, n:] - across.T @ weights


def test_the_posterior_carries_the_error_of_the_level_below():
    points, rho, scales = np.vstack([FINE, NEW]), 3.0, np.array([0.8, 0.9, 0.7])
    lower = below().model.latent.variance * RBF([0.3, 0.4])(np.vstack([CHEAP, points]))
    m, error = conditioned(lower, cheap(CHEAP))
    span = np.ptp(cheap(CHEAP))
    gap = 0.1 * RBF(scales)(np.column_stack([points, m / span]))
    mean, covariance = conditioned(gap + (rho / span) ** 2 * error, fine(FINE))

    prior = Hyperparameters("squared_exponential", scales, 1e-12, variance=0.1)
    model = CoKriging.above(below(), Samples.merge(FINE, fine(FINE)), prior, rho)
    at = model.project(NEW)
    assert_allclose(at.mean, mean, rtol=1e-6)
    assert_allclose(at.variance, covariance.diagonal(), rtol=1e-5)
    assert_allclose(model.covariance(at, at), covariance, atol=1e-7)


@pytest.mark.parametrize("kernel", ["squared_exponential", "matern52"])
def test_the_likelihoods_gradient_is_right(kernel):
    x = np.vstack([FINE, FINE[:1]])  # with one repeat
    samples = Samples.merge(x, fine(x) + 0.01 * np.arange(len(x)))
    lifted = (level := below()).lift(samples.points)
    objective = _Objective(samples, lifted.inputs, 4 * error_covariance(level, lifted), kernel, 2.0)
    theta = np.log([0.6, 0.9, 1.2, 0.3, 0.5, 0.2, 0.1, 0.01])
    numerical = approx_fprime(theta, lambda theta: objective.likelihood(theta)[0], 1e-6)
    assert_allclose(objective.likelihood(theta)[1], numerical, atol=1e-4)


def test_a_linear_gap_between_levels_is_found_from_six_runs():
    def forrester(x):
        return (6 * x[:, 0] - 2) ** 2 * np.sin(12 * x[:, 0] - 4)

    x, few, test = (np.linspace([0], [1], n) for n in (20, 6, 200))
    levels = Samples.merge(x, forrester(x) / 2 + 10 * x[:, 0]), Samples.merge(few, forrester(few))
    assert_allclose(fit_levels(levels).mean(test), forrester(test), atol=2e-3)
