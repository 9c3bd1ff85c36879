"""Models of large tables, beside GPBoost, GPyTorch and SMT.

It resumes from `benchmarks/.cache`. Delete `tables-*.json` there to measure again.
"""

import multiprocessing
import resource
import signal
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import numpy as np

from benchmarks.cache import SCRATCH, cached
from benchmarks.markdown import heading, row
from benchmarks.speed.surrogates import train
from benchmarks.speed.table_peers import PEERS
from benchmarks.speed.table_problems import PROBLEMS
from limen_core.normal import Z95

# A peer is stopped once it has taken this many times as long as Limen, and this many seconds.
_PATIENCE = 3, 150


def limen(x, y, test_x):
    found = train(x, y).predict(test_x)
    return found.mean, *found.interval()


def _peer(name, smooth, x, y, test_x):
    mean, variance = PEERS[name](x, (y - y.mean()) / y.std(), test_x, smooth)
    reach = Z95 * np.sqrt(np.abs(variance))
    return y.mean() + y.std() * np.array([mean, mean - reach, mean + reach])


def _measure(name, smooth, split, most):
    """CPU seconds to train and to predict the test rows with intervals, after a small rehearsal."""
    method = limen if name == "Limen" else partial(_peer, name, smooth)
    with warnings.catch_warnings(action="ignore"):
        method(split.x[:60], split.y[:60], split.test_x[:9])
        signal.setitimer(signal.ITIMER_PROF, most)
        start = time.process_time()
        mean, lower, upper = method(split.x, split.y, split.test_x)
    return {
        "seconds": time.process_time() - start,
        "GiB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        "error": float(np.sqrt(np.mean((mean - split.test_y) ** 2)) / split.test_y.std()),
        "coverage": float(np.mean((lower <= split.test_y) & (split.test_y <= upper))),
    }


def measured(name, problem, split, most=0):
    """In a process of its own, whose peak memory is then the method's. It has `most` seconds."""

    def measure():
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            try:
                return pool.submit(_measure, name, PROBLEMS[problem].smooth, split, most).result()
            except BrokenProcessPool:
                return {"seconds": most}

    return cached(SCRATCH / f"tables-{name}.json", f"{problem}, {len(split.y)}", measure)


def models():
    columns = ["Table", "Rows", "CPU seconds", "Peak GiB", "RMSE over sd", "Coverage"]
    beside = ["Speed-up on the fastest peer", "RMSE over the best peer's", "Peers stopped"]
    heading("Models of large tables", columns + beside)
    for size, problem in sorted((n, name) for name in PROBLEMS for n in PROBLEMS[name].sizes):
        split = PROBLEMS[problem].split(size)
        ours = measured("Limen", problem, split)
        most = max(_PATIENCE[0] * ours["seconds"], _PATIENCE[1])
        theirs = {name: measured(name, problem, split, most) for name in PEERS}
        own = ours["seconds"], ours["GiB"], ours["error"], f"{ours['coverage']:.1%}"
        row(problem, f"{size:,}", *own, *_beside(ours, theirs))


def _beside(ours, theirs):
    done = {name: found for name, found in theirs.items() if "error" in found}
    stopped = ", ".join(name for name in theirs if name not in done)
    if not done:
        return (
            f"over {min(t['seconds'] for t in theirs.values()) / ours['seconds']:.3g}",
            "",
            stopped,
        )
    fastest, best = (min(done, key=lambda name: done[name][key]) for key in ("seconds", "error"))
    return (
        f"{done[fastest]['seconds'] / ours['seconds']:.3g} ({fastest})",
        f"{ours['error'] / done[best]['error']:.3g} ({best})",
        stopped,
    )
