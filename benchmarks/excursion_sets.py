"""How few runs a study needs, beside KrigInv.

python -m benchmarks.excursion_sets [slides] [sets] [probabilities] [ablation] [--processes N]
"""

import argparse
import csv
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest.mock import patch

import numpy as np
from scipy.stats import gmean, qmc
from threadpoolctl import threadpool_limits

from benchmarks.cache import SCRATCH
from benchmarks.harness import REFERENCE, reference_designs, set_error
from benchmarks.markdown import heading, row
from benchmarks.threshold_problems import ABLATION, PROBABILITIES, SETS
from limen_core.fast import keep_freed_memory
from limen_core.gp.structures import DEFAULT
from limen_core.problem.designs import initial_size
from testbed.studies import below, probability, run, unit_cube

PLOT = SCRATCH / "branin-criteria.png"


def find_set(name, criterion, number):
    problem = SETS[name]
    design, grid = reference_designs(problem.dimension)[number], sobol(problem.dimension, 15)
    setting = problem.function, below(problem.threshold), unit_cube(problem.dimension)
    study = run(*setting, design, problem.budget, criterion, seed=number)
    return set_error(probability(study, grid) >= 0.5, problem.function(grid) <= problem.threshold)


def find_probability(name, seed):
    problem = PROBABILITIES[name]
    design = problem.domain.design(initial_size(problem.domain.measure.dimension), seed)
    study = run(problem.function, below(0), problem.domain, design, problem.budget, seed=seed)
    return abs(study.estimate["probability"] / problem.exact - 1)


def sobol(dimension, power):
    return qmc.Sobol(dimension, rng=1).random_base2(power)


def report(label, errors, note=""):
    errors = np.array(errors)
    figures = f"median {np.median(errors):.3%}, worst {errors.max():.2%}"
    print(f"{label}: {len(errors)} runs, {figures}{note}", flush=True)
    return errors


def slides(each):
    import matplotlib.pyplot as plt

    criteria = ["bichon", "sur_vorobev", "sur_bichon_published", "sur_bichon"]
    runs = {name: list(each(partial(find_set, "branin10", name), range(100))) for name in criteria}
    errors = [100 * report(f"branin10 {name}", runs[name]) for name in criteria]
    figure, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    axes.boxplot(errors, tick_labels=criteria, showmeans=True)
    axes.set_yscale("symlog", linthresh=0.1)
    axes.set(
        ylabel="Set error (% of the set)",
        ylim=(-0.005, None),
        title="Branin, T = 10: 100 designs, 10 + 20 runs",
    )
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=110)
    print(f"The plot is {PLOT}")


def sets(each):
    peer, ratios = defaultdict(list), []
    with (REFERENCE / "kriginv-runs.csv").open() as file:
        for line in csv.DictReader(file):
            if line["criterion"] == "sur_variance":
                peer[line["problem"]].append(float(line["error"]))
    for name in SETS:
        count = len(peer[name]) or 6
        errors = list(each(partial(find_set, name, "sur_bichon"), range(count)))
        median, note = np.median(errors), ""
        if peer[name]:
            note = (
                f"; KrigInv {np.median(peer[name]):.3%}, ratio {median / np.median(peer[name]):.2f}"
            )
            # One grid point stands for an error too small to see.
            ratios += [max(median, 2e-4) / np.median(peer[name])] if name != "branin80" else []
        else:
            published = each(partial(find_set, name, "sur_bichon_published"), range(count))
            note = f"; as published {np.median(list(published)):.3%}"
        report(name, errors, note)
    print(f"Geometric mean of the ratios to KrigInv: {gmean(ratios):.2f}")


def probabilities(each):
    for name, problem in PROBABILITIES.items():
        errors = np.array(list(each(partial(find_probability, name), range(problem.seeds))))
        note = f"; {(errors <= problem.tolerance).sum()} within {problem.tolerance:.0%}"
        report(f"{name} ({problem.exact:.4e}, {problem.budget} runs)", errors, note)


def error_without(left_out, name, seed):
    problem = ABLATION[name]
    domain, grid = unit_cube(problem.dimension), sobol(problem.dimension, 14)
    design = domain.design(5 * problem.dimension, seed)
    with patch.dict(DEFAULT, {n: s for n, s in DEFAULT.items() if n != left_out}, clear=True):
        setting = problem.function, below(problem.threshold), domain, design, problem.budget
        found = probability(run(*setting, seed=seed), grid) >= 0.5
    return set_error(found, problem.function(grid) <= problem.threshold)


def ablation(each):
    """The geometric mean over 16 designs of the set error, which counts as at least 0.1%."""
    heading("Set errors without each structure, over those with all", ["Without", *ABLATION])

    def errors(left_out):
        runs = (each(partial(error_without, left_out, name), range(16)) for name in ABLATION)
        return np.array([gmean(np.maximum(list(found), 1e-3)) for found in runs])

    full = errors(None)
    for name in DEFAULT:
        row(f"`{name}`", *errors(name) / full)


def main():
    parts = {"slides": slides, "sets": sets, "probabilities": probabilities}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parts["ablation"] = ablation
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    keep_freed_memory()
    with threadpool_limits(1), ProcessPoolExecutor(arguments.processes) as pool:
        for name in arguments.parts:
            parts[name](pool.map)


if __name__ == "__main__":
    main()
