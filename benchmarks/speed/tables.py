"""Models of large tables, beside GPBoost, GPyTorch and SMT.

It resumes from `benchmarks/.cache`. Delete `tables-*.json` there to measure again.
"""

import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmarks.cache import SCRATCH, cached
from benchmarks.markdown import heading, row
from benchmarks.speed.surrogates import train
from benchmarks.speed.table_peers import PEERS
from benchmarks.speed.table_problems import PROBLEMS
from limen_core.normal import Z95

SIZES = 5_000, 20_000, 200_000


def limen(x, y, test_x):
    found = train(x, y).predict(test_x)
    return found.mean, *found.interval()


def _peer(name, smooth, x, y, test_x):
    mean, variance = PEERS[name](x, (y - y.mean()) / y.std(), test_x, smooth)
    reach = Z95 * np.sqrt(np.abs(variance))
    return y.mean() + y.std() * np.array([mean, mean - reach, mean + reach])


def _measure(name, smooth, split):
    """CPU seconds to train and to predict the test rows with intervals, after a small rehearsal."""
    method = limen if name == "Limen" else partial(_peer, name, smooth)
    with warnings.catch_warnings(action="ignore"):
        method(split.x[:60], split.y[:60], split.test_x[:9])
        start = time.process_time()
        mean, lower, upper = method(split.x, split.y, split.test_x)
    return {
        "seconds": time.process_time() - start,
        "GiB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        "error": float(np.sqrt(np.mean((mean - split.test_y) ** 2)) / split.test_y.std()),
        "coverage": float(np.mean((lower <= split.test_y) & (split.test_y <= upper))),
    }


def measured(name, problem, split):
    """In a process of its own, whose peak memory is then the method's."""

    def measure():
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            return pool.submit(_measure, name, PROBLEMS[problem][1], split).result()

    return cached(SCRATCH / f"tables-{name}.json", f"{problem}, {len(split.y)}", measure)


def models(sizes=SIZES, problems=PROBLEMS, peers=PEERS):
    columns = ["Table", "Rows", "CPU seconds", "Peak GiB", "RMSE over sd", "Coverage"]
    beside = ["Speed-up on the fastest peer", "RMSE over the best peer's", "Speed-up on that peer"]
    heading("Models of large tables", columns + beside)
    for problem in problems:
        for size in sizes:
            if split := PROBLEMS[problem][0](size):
                ours = measured("Limen", problem, split)
                theirs = {name: measured(name, problem, split) for name in peers}
                own = ours["seconds"], ours["GiB"], ours["error"], f"{ours['coverage']:.1%}"
                row(problem, f"{size:,}", *own, *_beside(ours, theirs))


def _beside(ours, theirs):
    fastest, best = (min(theirs, key=lambda n: theirs[n][key]) for key in ("seconds", "error"))
    return (
        f"{theirs[fastest]['seconds'] / ours['seconds']:.3g} ({fastest})",
        f"{ours['error'] / theirs[best]['error']:.3g} ({best})",
        theirs[best]["seconds"] / ours["seconds"],
    )
