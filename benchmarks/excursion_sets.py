"""How few runs a study needs, beside KrigInv and OpenTURNS, and whether its intervals hold.

python -m benchmarks.excursion_sets [slides] [sets] [probabilities] [ablation] [--processes N]
"""

import argparse
import csv
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.stats import gmean, qmc
from threadpoolctl import threadpool_limits

from benchmarks.harness import REFERENCE, reference_designs, set_error
from benchmarks.markdown import heading, row
from benchmarks.threshold_problems import ABLATION, PROBABILITIES, SETS
from limen_core.fast import keep_freed_memory
from limen_core.gp.structures import DEFAULT
from testbed.studies import below, probability, run, steps, unit_cube

PRECISION = 0.1
PLOT = Path(__file__).parents[1] / "docs/images/branin-criteria.png"


@dataclass(frozen=True)
class Outcome:
    error: float
    covered: bool
    covered_at_stop: bool | None = None
    runs_at_stop: int | None = None
    contained: bool | None = None  # the conservative set


def follow(studies, truth):
    """The last study, and how the interval did when a study with a precision would have stopped."""
    stop, since = {}, None
    for study in studies:
        if not stop:
            state = replace(study.state, precise_since=since)
            watched = replace(study, precision=PRECISION, state=state)
            since = watched.judged_state.precise_since
            if watched.judged_state.stopped:
                covered = holds(watched.estimate, truth)
                stop = {"covered_at_stop": covered, "runs_at_stop": len(study.history.x)}
    return study, stop


def holds(estimate, truth):
    return estimate["lower"] <= truth <= estimate["upper"]


def find_set(name, criterion, number, watch_stop=False):
    problem = SETS[name]
    design, grid = reference_designs(problem.dimension)[number], sobol(problem.dimension, 15)
    setting = problem.function, below(problem.threshold), unit_cube(problem.dimension)
    studies = list(steps(*setting, design, problem.budget, criterion, seed=number))
    exact = np.mean(problem.function(sobol(problem.dimension, 20)) <= problem.threshold)
    study, stop = follow(studies, exact) if watch_stop else (studies[-1], {})
    found = study.goal.classify(study.posterior, study.estimate, grid)
    truth = problem.function(grid) <= problem.threshold
    contained = truth[found["conservative"]].all()
    return Outcome(
        set_error(found["inside"], truth), holds(study.estimate, exact), **stop, contained=contained
    )


def find_probability(name, seed):
    problem = PROBABILITIES[name]
    design = problem.domain.design(max(10, 5 * problem.domain.measure.dimension), seed)
    studies = steps(problem.function, below(0), problem.domain, design, problem.budget, seed=seed)
    study, stop = follow(studies, problem.exact)
    error = abs(study.estimate["probability"] / problem.exact - 1)
    return Outcome(error, holds(study.estimate, problem.exact), **stop)


def sobol(dimension, power):
    return qmc.Sobol(dimension, rng=1).random_base2(power)


def report(label, outcomes, note=""):
    errors = np.array([outcome.error for outcome in outcomes])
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
    figure.savefig(PLOT, dpi=110)
    return runs["sur_bichon"]


def sets(each):
    peer, everything, ratios = defaultdict(list), [], []
    with (REFERENCE / "kriginv-runs.csv").open() as file:
        for line in csv.DictReader(file):
            if line["criterion"] == "sur_variance":
                peer[line["problem"]].append(float(line["error"]))
    for name in SETS:
        count = len(peer[name]) or 6
        outcomes = list(each(partial(find_set, name, "sur_bichon", watch_stop=True), range(count)))
        everything += outcomes
        median, note = np.median([outcome.error for outcome in outcomes]), ""
        if peer[name]:
            note = (
                f"; KrigInv {np.median(peer[name]):.3%}, ratio {median / np.median(peer[name]):.2f}"
            )
            # One grid point stands for an error too small to see.
            ratios += [max(median, 2e-4) / np.median(peer[name])] if name != "branin80" else []
        else:
            published = each(partial(find_set, name, "sur_bichon_published"), range(count))
            note = f"; as published {np.median([outcome.error for outcome in published]):.3%}"
        report(name, outcomes, note)
    print(f"Geometric mean of the ratios to KrigInv: {gmean(ratios):.2f}")
    return everything


def probabilities(each):
    everything = []
    for name, problem in PROBABILITIES.items():
        outcomes = list(each(partial(find_probability, name), range(problem.seeds)))
        within = sum(outcome.error <= problem.tolerance for outcome in outcomes)
        stops = [outcome.runs_at_stop for outcome in outcomes if outcome.runs_at_stop]
        note = (
            f"; {within} within {problem.tolerance:.0%}; {len(stops)} stopped, at {sorted(stops)}"
        )
        report(f"{name} ({problem.exact:.4e}, {problem.budget} runs)", outcomes, note)
        everything += outcomes
    return everything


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
    return []


def main():
    parts = {"slides": slides, "sets": sets, "probabilities": probabilities}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parts["ablation"] = ablation
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    keep_freed_memory()
    with threadpool_limits(1), ProcessPoolExecutor(arguments.processes) as pool:
        outcomes = [outcome for name in arguments.parts for outcome in parts[name](pool.map)]
    for field in ("covered", "covered_at_stop", "contained"):
        values = [v for outcome in outcomes if (v := getattr(outcome, field)) is not None]
        if values:
            print(f"{field}: {sum(values)} of {len(values)}")


if __name__ == "__main__":
    main()
