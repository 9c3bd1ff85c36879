"""The measurements of accuracy. A problem's figure is the mean over its splits."""

import time

import numpy as np
from scipy.stats import gmean

from benchmarks.accuracy import problems
from benchmarks.accuracy.peers import scores
from benchmarks.honesty.models import assessed, summarise
from benchmarks.markdown import heading, row
from limen_core.ensembles.pool import auto_pool
from limen_core.ensembles.scores import Scores
from limen_core.model import Model
from limen_core.problem.samples import Samples

AUTO_POOL = auto_pool(12)  # the most inputs here
_PAPER_METHODS = ["prs", "rbf", "kriging", "eg", "sp", "ues", "auto"]
_LEFT_OUT = ["kriging_additive", "kriging_smooth", "kriging_rough", "prs", "rbf"]
# An exact fit has a ratio near 0, which would decide a geometric mean on its own.
_LEAST_RATIO = 0.1


def fit(split, method="auto", components=None):
    return Model.fit(Samples.merge(split.x, split.y), method, components=components)


def tested(split, ensemble):
    return Scores.of(split.test_y, split.test_y - ensemble.mean(split.test_x))


def paper():
    found = {
        (problem.name, len(problem.splits)): [
            [tested(split, fit(split, method)) for split in problem.splits]
            for method in _PAPER_METHODS
        ]
        for problem in problems.paper(problems.PAPER_DESIGNS)
    }
    for title, metric, digits in [("R²", "r2", 4), ("NMAE", "nmae", 3)]:
        heading(f"{title} on the paper's protocol", ["Function", "Designs", *_PAPER_METHODS])
        for labels, methods in found.items():
            means = [np.mean([getattr(score, metric) for score in runs]) for runs in methods]
            row(*labels, *[f"{mean:.{digits}f}" for mean in means])


def peers(folder=None):
    """With the tables of real runs, if their `folder` is given."""
    seen = _compare("Development functions", problems.paper() + problems.development())
    groups = {
        "Development": seen,
        "Set aside": _compare("Functions set aside", problems.set_aside()),
    }
    columns = ["Geometric mean", f"With ratios of at least {_LEAST_RATIO}", "Median", "Worst"]
    heading("Summary", ["", *columns, "Coverage", "Least coverage"])
    for name, results in (groups | {"All": seen + groups["Set aside"]}).items():
        ratios, coverages = np.transpose([result[:2] for result in results])
        accuracy = gmean(ratios), _floored_mean(ratios), np.median(ratios), ratios.max()
        row(name, *accuracy, f"{coverages.mean():.1%}", f"{min(coverages):.1%}")
    if folder:
        groups["Real simulators"] = _compare("Real simulators", problems.tables(folder))
    summarise({name: [runs for *_, runs in results] for name, results in groups.items()})


def _compare(title, group):
    columns = ["Problem", "Inputs", "Samples", "Splits", "Best peer", "Its RMSE", "`auto`'s"]
    heading(title, [*columns, "Ratio", "Coverage", "Reported / test"])
    results = []
    for problem in group:
        theirs, peer = _best_peer(problem)
        runs = [assessed(split) for split in problem.splits]
        figures = [(test.rmse, covered, said.scores.rmse) for test, covered, said in runs]
        ours, coverage, reported = np.mean(figures, axis=0)
        size, dimension = problem.splits[0].x.shape
        described = problem.name, dimension, size, len(runs), peer, theirs
        row(*described, ours, ours / theirs, f"{coverage:.1%}", reported / ours)
        results.append((ours / theirs, coverage, runs))
    return results


def _best_peer(problem):
    return min((np.mean(errors), name) for name, errors in scores(problem).items())


def _floored_mean(ratios):
    return gmean(np.maximum(ratios, _LEAST_RATIO))


def ablation():
    pools = {"`auto`": AUTO_POOL}
    pools |= {f"without `{name}`": [n for n in AUTO_POOL if n != name] for name in AUTO_POOL}
    pools |= {f"with `{name}`": [*AUTO_POOL, name] for name in _LEFT_OUT}
    group, full = problems.paper() + problems.development(), None
    columns = ["Pool", "Geometric mean", "Worst", "Most changed", "By the factor", "CPU seconds"]
    heading("Ablation on the development functions", columns)
    for name, pool in pools.items():
        start = time.process_time()
        errors = [np.mean([tested(s, fit(s, "auto", pool)).rmse for s in p.splits]) for p in group]
        ratios = np.maximum(np.divide(errors, [_best_peer(p)[0] for p in group]), 1e-3)
        full = ratios if full is None else full
        most = np.abs(np.log(ratios / full)).argmax()
        change = ("", "") if ratios is full else (group[most].name, ratios[most] / full[most])
        row(name, _floored_mean(ratios), ratios.max(), *change, time.process_time() - start)
