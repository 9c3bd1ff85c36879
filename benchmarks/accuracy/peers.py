"""The peers, each with inputs in the unit cube, standardised outputs and an anisotropic kernel.

Each takes the training data and whether it is noisy, and returns its predictor of the mean.
"""

import json
import warnings
from functools import partial
from pathlib import Path

import numpy as np

_CACHE = Path(__file__).with_name("peer-scores.json")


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


def libkriging(x, y, noisy):
    from pylibkriging import Kriging

    model = Kriging("matern5_2", "nugget") if noisy else Kriging("matern5_2")
    model.fit(y, np.asfortranarray(x))
    return lambda points: model.predict(np.asfortranarray(points), False, False, False)[0]


def scikit_learn(x, y, noisy):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    # Without these bounds and restarts, its fit often collapses to a constant.
    kernel = ConstantKernel() * Matern(np.ones(x.shape[1]), (1e-2, 1e3), nu=2.5)
    kernel = kernel + WhiteKernel(1e-2) if noisy else kernel
    model = GaussianProcessRegressor(kernel, n_restarts_optimizer=2, random_state=0)
    return model.fit(x, y).predict


PEERS = {
    "SMT": smt,
    "egobox": egobox,
    "egobox Matérn": partial(egobox, kernel="MATERN52"),
    "libKriging": libkriging,
    "scikit-learn": scikit_learn,
}


def scores(problem):
    """Each peer's RMSE on each split. Delete `peer-scores.json` to measure them again."""
    cache = json.loads(_CACHE.read_text()) if _CACHE.exists() else {}
    if problem.name not in cache:
        cache[problem.name] = {
            name: [_rmse(fit, split, problem.noisy) for split in problem.splits]
            for name, fit in PEERS.items()
        }
        lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in cache.items()]
        _CACHE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return cache[problem.name]


def _rmse(fit, split, noisy):
    level, spread = split.y.mean(), split.y.std()
    with warnings.catch_warnings(action="ignore"):
        predict = fit(split.x, (split.y - level) / spread, noisy)
        errors = level + spread * np.ravel(predict(split.test_x)) - split.test_y
    return float(f"{np.sqrt(np.mean(errors**2)):.5g}")
