"""Models of two levels beside SMT's MFK, and beside Limen's own from the fine runs alone.

For each input there are 20 cheap runs and 4 fine ones, with at least 6 fine in all. An even seed
puts the fine runs at points of the cheap ones, which MFK prefers, and an odd one does not.
"""

import time
import warnings

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import gmean, qmc
from smt.applications.mfk import MFK

from benchmarks.design.seeds import chosen, over_seeds
from benchmarks.markdown import heading, row
from benchmarks.projects.fidelity_problems import PROBLEMS
from limen_core.fidelity.model import fit_levels
from limen_core.model import Model
from limen_core.problem.samples import Samples

_LEAST_RATIO = 0.1  # an exact fit would decide a geometric mean on its own


def run(options):
    columns = ["Problem", "Limen", "Over MFK's", "Over fine alone", "Its worst seed", "Coverage"]
    heading("Two levels: RMSE over the output's sd", [*columns, "MFK's time over Limen's"])
    ratios = []
    for name in chosen(options, PROBLEMS):
        found = over_seeds(options, score, f"Limen: {name}")
        found |= over_seeds(options, score, f"MFK: {name}")
        mean = {label: values.mean() for label, values in found.items()}
        peer, alone = (mean["Limen"] / mean[other] for other in ("MFK", "alone"))
        worst, speed = max(found["Limen"] / found["alone"]), mean["MFK time"] / mean["time"]
        row(name, mean["Limen"], peer, alone, worst, f"{mean['coverage']:.0%}", speed)
        ratios.append((peer, alone, speed))
    peer, alone, speed = np.transpose(ratios)
    print(
        f"\nOver MFK's: {gmean(peer):.2f} in the geometric mean, or "
        f"{gmean(peer.clip(_LEAST_RATIO)):.2f} with ratios of at least {_LEAST_RATIO}. "
        f"Over fine alone: at most {alone.max():.2f}. "
        f"Training: {gmean(speed):.1f} times as fast, and at least {speed.min():.1f}."
    )


def score(case, seed):
    modeller, name = case.split(": ")
    problem, rng = PROBLEMS[name], np.random.default_rng(seed)
    sizes = 20 * problem.dimension, max(6, 4 * problem.dimension), 300
    cheap, fine, test = (qmc.LatinHypercube(problem.dimension, rng=rng).random(n) for n in sizes)
    if seed % 2 == 0:
        for point in fine:
            spare = cdist(cheap, fine).min(axis=1) > 0
            cheap[np.where(spare, cdist(cheap, [point])[:, 0], np.inf).argmin()] = point
    levels = [Samples.merge(cheap, problem.cheap(cheap)), Samples.merge(fine, problem.fine(fine))]
    truth = problem.fine(test)

    def error(predict):
        return np.sqrt(np.mean((predict(test) - truth) ** 2)) / truth.std()

    if modeller == "MFK":
        theirs, seconds = _timed(_mfk, levels)
        return {"MFK": error(theirs), "MFK time": seconds}
    alone = Model.fit(levels[1])  # which also loads the compiled loops
    ours, seconds = _timed(fit_levels, levels)
    errors = {"Limen": error(ours.mean), "alone": error(alone.mean)}
    return errors | {"time": seconds, "coverage": ours.predict(test).coverage(truth)}


def _timed(fit, levels):
    start = time.process_time()
    return fit(levels), time.process_time() - start


def _mfk(levels):
    cheap, fine = levels
    model = MFK(theta0=[1e-2] * fine.dimension, print_global=False)
    model.set_training_values(cheap.points, cheap.values, name=0)
    model.set_training_values(fine.points, fine.values)
    with warnings.catch_warnings(action="ignore"):
        model.train()
    return lambda points: model.predict_values(points).ravel()
