"""How few runs a study needs, beside KrigInv and OpenTURNS, and whether its intervals hold.

python -m benchmarks.excursion_sets [slides] [sets] [probabilities] [--processes N]
"""

import argparse
import csv
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import gmean, qmc
from threadpoolctl import threadpool_limits

from benchmarks.harness import REFERENCE, reference_designs, set_error
from benchmarks.studies import below, estimate_of, steps, unit_cube
from benchmarks.threshold_problems import PROBABILITIES, SETS
from core.excursion.estimate import CONFIRMATIONS
from core.excursion.filling import planned_points

PRECISION = 0.1
PLOT = Path(__file__).parents[1] / "docs/images/branin-criteria.png"


@dataclass(frozen=True)
class Outcome:
    error: float
    covered: bool
    covered_at_stop: bool | None = None
    runs_at_stop: int | None = None
    contained: bool | None = None  # the conservative set


def follow(learners, truth, watch_stop):
    """The last learner and its estimate, and how the interval did when the rule first fired."""
    stop, streak = {}, 0
    for learner in learners:
        if watch_stop and not stop:
            estimate = estimate_of(learner)
            if (streak := streak + 1 if estimate.is_within(PRECISION) else 0) > CONFIRMATIONS:
                stop = {
                    "covered_at_stop": holds(estimate, truth),
                    "runs_at_stop": len(learner.history.x),
                }
    return learner, estimate_of(learner), stop


def holds(estimate, truth):
    return estimate.lower <= truth <= estimate.upper


def find_set(name, criterion, number, watch_stop=False):
    problem = SETS[name]
    design, grid = reference_designs(problem.dimension)[number], sobol(problem.dimension, 15)
    setting = problem.function, below(problem.threshold), unit_cube(problem.dimension)
    learners = steps(*setting, design, problem.budget, criterion, seed=number)
    exact = np.mean(problem.function(sobol(problem.dimension, 20)) <= problem.threshold)
    learner, estimate, stop = follow(learners, exact, watch_stop)
    probability, truth = (
        learner.model.probability(grid),
        problem.function(grid) <= problem.threshold,
    )
    contained = truth[probability > estimate.conservative.level].all()
    return Outcome(
        set_error(probability >= 0.5, truth), holds(estimate, exact), **stop, contained=contained
    )


def find_probability(name, seed):
    problem = PROBABILITIES[name]
    design = planned_points(problem.measure, max(10, 5 * problem.measure.dimension), seed)
    learners = steps(problem.function, below(0), problem.measure, design, problem.budget, seed=seed)
    _, estimate, stop = follow(learners, problem.exact, watch_stop=True)
    return Outcome(
        abs(estimate.probability / problem.exact - 1), holds(estimate, problem.exact), **stop
    )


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
        for row in csv.DictReader(file):
            if row["criterion"] == "sur_variance":
                peer[row["problem"]].append(float(row["error"]))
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


def main():
    parts = {"slides": slides, "sets": sets, "probabilities": probabilities}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    with threadpool_limits(1), ProcessPoolExecutor(arguments.processes) as pool:
        outcomes = [outcome for name in arguments.parts for outcome in parts[name](pool.map)]
    for field in ("covered", "covered_at_stop", "contained"):
        values = [v for outcome in outcomes if (v := getattr(outcome, field)) is not None]
        print(f"{field}: {sum(values)} of {len(values)}")


if __name__ == "__main__":
    main()
