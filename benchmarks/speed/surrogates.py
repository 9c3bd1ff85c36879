"""Fitting and predicting in `core`, beside the peers."""

import tracemalloc
import warnings
from functools import cache, partial

import numpy as np
from scipy.linalg import blas
from scipy.stats import zscore

from benchmarks.accuracy import peers, problems
from benchmarks.markdown import heading, row
from benchmarks.speed.timing import best, within
from limen_core.ensembles.residuals import Residuals
from limen_core.gp.selection import Effort, select
from limen_core.gp.structures import PLAIN, Structure
from limen_core.model import Model
from limen_core.problem.samples import Samples
from testbed import functions

POINTS = 20_000
OWN = {"Branin": (functions.branin, 2), "Hartmann-6": (functions.hartmann6, 6)}
USUAL = [("Branin", 30), ("Hartmann-6", 200), ("Borehole", 1000)]
MORE = [("Piston", 200), ("RobotArm", 500), ("WingWeight", 2000)]
# Not looked at while the code was being made faster.
SET_ASIDE = [("OTLCircuit", 300), ("DampedOscillator", 700), ("SolarCell", 1500)]
_COLUMNS = "Problem", "Seconds", "Fastest peer", "Speed-up", "RMSE over that peer's"


def fit_kriging(samples, structures=PLAIN):
    return select(samples, structures, Effort(survivors=1))[0].condition(samples)


def split_of(name, size):
    return problems.sampled(name, *OWN.get(name) or problems.from_library(name), size, 1).splits[0]


def rmse(mean, split):
    return np.sqrt(np.mean((np.ravel(mean(split.test_x)) - split.test_y) ** 2))


def train(x, y):
    """What the service does for one output."""
    ensemble, count = Model.fit(Samples.merge(x, y), "auto"), len(y)
    Residuals.of(ensemble, np.arange(count), x, y, np.full(count, np.nan))
    return ensemble


def _beside_the_fastest(split, seconds, mean):
    """Each peer is stopped once it is slower than the first."""
    fits = {n: partial(fit, split.x, zscore(split.y), False) for n, fit in peers.KRIGINGS.items()}
    first, *others = fits
    with warnings.catch_warnings(action="ignore"):
        timed = {first: best(fits[first])}
        timed |= {n: best(fits[n]) for n in others if within(timed[first][0] + 0.1, fits[n])}
        theirs, peer = timed[name := min(timed, key=lambda name: timed[name][0])]
        error = rmse(lambda x: split.y.mean() + split.y.std() * np.ravel(peer(x)), split)
    return seconds, name, theirs / seconds, rmse(mean, split) / error


@cache
def _load_peers():
    """So that no import is timed."""
    split = split_of("Branin", 12)
    with warnings.catch_warnings(action="ignore"):
        for fit in peers.KRIGINGS.values():
            fit(split.x, zscore(split.y), False)


def fit():
    heading("Fit one Kriging", _COLUMNS)
    _load_peers()
    for name, size in sorted(USUAL + MORE, key=lambda case: case[1]) + SET_ASIDE:
        split = split_of(name, size)
        seconds, model = best(fit_kriging, Samples.merge(split.x, split.y))
        row(f"{name}, {size}", *_beside_the_fastest(split, seconds, model.mean))


def auto():
    heading("Train `auto`, with its report, beside one Kriging", _COLUMNS)
    _load_peers()
    for name, size in [*USUAL, ("OTLCircuit", 60)]:
        split = split_of(name, size)
        seconds, model = best(train, split.x, split.y)
        row(f"{name}, {size}", *_beside_the_fastest(split, seconds, model.mean))


def _peers_predictors(x, y):
    """The mean, and the mean and sd, by Matérn 5/2. No time depends on the length scales."""
    import openturns as ot
    from pylibkriging import Kriging
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    scales = np.ones(x.shape[1])
    scikit = GaussianProcessRegressor(kernels.Matern(scales, nu=2.5), optimizer=None).fit(x, y)
    library = Kriging("matern5_2")
    library.fit(y, np.asfortranarray(x), "constant", False, "none", "LL", {"theta": scales[None]})
    ot.TBB.SetThreadsNumber(1)
    basis = ot.ConstantBasisFactory(x.shape[1]).build()
    fitter = ot.GaussianProcessFitter(x, y[:, None], ot.MaternModel(scales, 2.5), basis)
    fitter.setOptimizeParameters(False)
    fitter.run()
    (regression := ot.GaussianProcessRegression(fitter.getResult())).run()
    turns = regression.getResult()

    def in_blocks(with_sd, points):
        for block in np.split(points, 40):
            library.predict(np.asfortranarray(block), with_sd, False, False)

    means = {"libKriging": partial(in_blocks, False), "OpenTURNS": turns.getMetaModel()}
    spreads = {
        "libKriging": partial(in_blocks, True),
        "OpenTURNS": ot.GaussianProcessConditionalCovariance(turns).getConditionalMarginalVariance,
    }
    return (
        means | {"scikit-learn": scikit.predict},
        spreads | {"scikit-learn": partial(scikit.predict, return_std=True)},
    )


def predict():
    columns = ["Problem", "Mean: seconds", "Speed-up", "With sd: seconds", "Speed-up"]
    heading(f"Predict at {POINTS:,} points", [*columns, "Over the triangular product"])
    for name, size in [*USUAL, SET_ASIDE[0]]:
        split, cells = split_of(name, size), []
        model = fit_kriging(Samples.merge(split.x, split.y), [Structure("matern52")])
        points = np.random.default_rng(0).random((POINTS, split.x.shape[1]))
        rivals = _peers_predictors(split.x, split.y)
        for call, others in zip((model.mean, model.predict), rivals, strict=True):
            ours = best(call, points)[0]
            theirs, peer = min((best(other, points)[0], peer) for peer, other in others.items())
            cells += [ours, f"{theirs / ours:.3g} ({peer})"]
        product = partial(blas.dtrmm, 1.0, model.system.factor, lower=1, overwrite_b=1)
        row(f"{name}, {size}", *cells, ours / best(product, np.zeros((size, POINTS), order="F"))[0])


def peak_bytes(work, *arguments):
    tracemalloc.start()
    work(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
