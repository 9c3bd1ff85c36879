"""The peers, with inputs in the unit cube, standardised outputs and any kernel anisotropic.

Each takes the training data and whether it is noisy, and returns its predictor of the mean.
"""

import warnings
from functools import partial
from math import comb
from pathlib import Path

import numpy as np

from benchmarks.cache import cached

_CACHE = Path(__file__).with_name("peer-scores.json")
_MOST_TERMS = 500  # that a chaos expansion chooses among


def smt(x, y, noisy):
    from smt.surrogate_models import KRG

    model = KRG(theta0=[1e-2] * x.shape[1], eval_noise=noisy, print_global=False)
    model.set_training_values(x, y)
    model.train()
    return model.predict_values


def egobox(x, y, noisy, kernel="SQUARED_EXPONENTIAL"):
    from egobox import CorrelationSpec, Gpx

    if noisy:  # it estimates no noise and refuses repeated points, so it gets their means
        x, group = np.unique(x, axis=0, return_inverse=True)
        y = np.bincount(group, y) / np.bincount(group)
    return Gpx.builder(corr_spec=getattr(CorrelationSpec, kernel), seed=0).fit(x, y).predict


def libkriging(x, y, noisy, trend="constant"):
    from pylibkriging import Kriging

    model = Kriging("matern5_2", "nugget") if noisy else Kriging("matern5_2")
    model.fit(y, np.asfortranarray(x), trend)
    return lambda points: model.predict(np.asfortranarray(points), False, False, False)[0]


def scikit_learn(x, y, noisy):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    # Without these bounds and restarts, its fit often collapses to a constant.
    kernel = ConstantKernel() * Matern(np.ones(x.shape[1]), (1e-2, 1e3), nu=2.5)
    kernel = kernel + WhiteKernel(1e-2) if noisy else kernel
    model = GaussianProcessRegressor(kernel, n_restarts_optimizer=2, random_state=0)
    return model.fit(x, y).predict


def botorch(x, y, noisy):
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = SingleTaskGP(torch.tensor(x), torch.tensor(y[:, None]))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return lambda points: model.posterior(torch.tensor(points)).mean.detach().numpy()


def sparse_chaos(x, y, noisy):
    """OpenTURNS' least-angle regression, at the degree with the least corrected left-out error."""
    import openturns as ot

    dimension, found = x.shape[1], []
    basis = ot.OrthogonalProductPolynomialFactory([ot.LegendreFactory()] * dimension)
    law = ot.JointDistribution([ot.Uniform(0, 1)] * dimension)
    chooser = ot.LeastSquaresMetaModelSelectionFactory(ot.LARS(), ot.CorrectedLeaveOneOut())
    for degree in range(1, 11):
        if (terms := comb(dimension + degree, degree)) <= _MOST_TERMS:
            strategies = ot.FixedStrategy(basis, terms), ot.LeastSquaresStrategy(chooser)
            (chaos := ot.FunctionalChaosAlgorithm(x, y[:, None], law, *strategies)).run()
            found.append(chaos.getResult())
    return min(found, key=lambda result: min(result.getErrorHistory())).getMetaModel()


def _standardised(fit, x, y, noisy):
    level, spread = y.mean(), y.std()
    predict = fit(x, (y - level) / spread, noisy)
    return lambda points: level + spread * np.ravel(predict(points))


def _with_trend_and_log(x, y, noisy):
    """Of the output's logarithm, if it keeps one sign."""
    fit, sign = partial(_standardised, partial(libkriging, trend="linear")), np.sign(y[0])
    if not (sign * y > 0).all():
        return fit(x, y, noisy)
    predict = fit(x, np.log(sign * y), noisy)
    return lambda points: sign * np.exp(predict(points))


KRIGINGS = {
    "libKriging": libkriging,
    "egobox": egobox,
    "egobox Matérn": partial(egobox, kernel="MATERN52"),
    "BoTorch": botorch,
    "scikit-learn": scikit_learn,
    "SMT": smt,
}
PEERS = {name: partial(_standardised, fit) for name, fit in KRIGINGS.items()} | {
    "libKriging, trend and log": _with_trend_and_log,
    "OpenTURNS chaos": partial(_standardised, sparse_chaos),
}


def scores(problem):
    """Each peer's RMSE on each split. Delete `peer-scores.json` to measure them again."""

    def of(name):
        return [_rmse(PEERS[name], split, problem.noisy) for split in problem.splits]

    return {name: cached(_CACHE, f"{problem.name}: {name}", partial(of, name)) for name in PEERS}


def _rmse(fit, split, noisy):
    with warnings.catch_warnings(action="ignore"):
        errors = fit(split.x, split.y, noisy)(split.test_x) - split.test_y
    return float(f"{np.sqrt(np.mean(errors**2)):.5g}")
