"""Times beside the peers', on one thread each."""

import multiprocessing
import os
import time
import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks import functions
from benchmarks.accuracy import peers, problems
from benchmarks.accuracy.markdown import heading, row
from core.ensembles.ensemble import Ensemble
from core.ensembles.residuals import Residuals
from core.samples import Samples
from core.surrogates.kriging.tuning import fit_kriging

_PREDICTED_POINTS = 20_000


@dataclass(frozen=True)
class Timer:
    cpu: bool
    patience: float

    def best(self, work):
        """The least of up to five times, as many as start within two seconds, and the result."""
        clock, times = time.process_time if self.cpu else time.perf_counter, []
        while len(times) < 5 and sum(times) < 2:
            start = clock()
            result = work()
            times.append(clock() - start)
        return min(times), result

    def limited(self, work):
        """In a child process. Returns the time, and whether the work ended within it."""
        context = multiprocessing.get_context("fork")
        found = context.Value("d", 0.0)

        def run():
            found.value = self.best(work)[0]

        child, start = context.Process(target=run), sum(os.times()[2:4])
        child.start()
        child.join(self.patience)
        child.kill()
        child.join()
        if child.exitcode > 0:
            raise RuntimeError("The peer's fit failed.")
        spent = sum(os.times()[2:4]) - start if self.cpu else self.patience
        return found.value or spent, bool(found.value)


def _splits(*more):
    cases = [
        ("Branin", functions.branin, 2, 30),
        ("Hartmann-6", functions.hartmann6, 6, 200),
        ("Borehole", *problems.from_library("Borehole"), 1000),
        *more,
    ]
    return [(f"{case[0]}, {case[3]}", problems.sampled(*case, 1).splits[0]) for case in cases]


def _train(split):
    """What the service does for one output."""
    ensemble, count = Ensemble.fit(Samples.merge(split.x, split.y), "auto"), len(split.y)
    Residuals.of(ensemble, np.arange(count), split.x, split.y, np.full(count, np.nan))


def auto(timer):
    heading("Seconds to train", ["Problem", "`auto`, with its report", "SMT's Kriging", "Speed-up"])
    for name, split in _splits():
        ours = timer.best(partial(_train, split))[0]
        with warnings.catch_warnings(action="ignore"):
            theirs, ended = timer.limited(partial(peers.smt, split.x, split.y, False))
        bound = "" if ended else "over "
        row(name, ours, f"{bound}{theirs:.3g}", f"{bound}{theirs / ours:.3g}")


def kriging(timer):
    columns = ["Problem", "Fit", "libKriging's", "RMSE over libKriging's", "Mean", "Mean and sd"]
    heading(f"Seconds for one Kriging, predicting at {_PREDICTED_POINTS:,} points", columns)
    more = [("Piston", 200), ("RobotArm", 500), ("WingWeight", 2000)]
    for name, split in _splits(*[(name, *problems.from_library(name), n) for name, n in more]):
        ours, model = timer.best(partial(fit_kriging, Samples.merge(split.x, split.y)))
        theirs, peer = timer.best(partial(peers.libkriging, split.x, split.y, False))
        errors = [np.ravel(mean(split.test_x)) - split.test_y for mean in (model.mean, peer)]
        points = np.random.default_rng(0).random((_PREDICTED_POINTS, split.x.shape[1]))
        predictions = [timer.best(partial(call, points))[0] for call in (model.mean, model.predict)]
        row(name, ours, theirs, np.divide(*np.linalg.norm(errors, axis=1)), *predictions)
