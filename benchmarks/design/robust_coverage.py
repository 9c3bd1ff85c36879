"""How often a robust study's intervals and conservative set hold, on generated problems."""

from dataclasses import replace

import numpy as np

from benchmarks.design.seeds import chosen, over_seeds
from benchmarks.markdown import heading, row
from limen_core.goals.robust.best_design import BestDesign
from limen_core.problem.history import History
from limen_core.study import Study
from testbed.generated import FAMILIES, Problem
from testbed.robust import Generated, default_sizes

_ASKED = 12  # designs whose failure probability is asked for
_CERTAIN = 1e-8  # within this of 0 or 1, a probability is too easy to count
_RISK = 1.1  # the most failure probability, over the limit, at which a design is reliable
_PRECISION, _STOPPING = 0.1, 3  # it takes an estimate at each ask, so one seed in three has it
_TRUTH_ERROR = 0.03  # relative, of brute force, which an interval is not blamed for


def started(generated, precision=None):
    problem, seed = generated.problem, generated.source.seed
    history, size = History.empty(len(problem.inputs), 1), default_sizes(problem.uncertainty)[0]
    return Study(problem.goal(), problem.domain, history, None, size, precision, seed)


def finished(study, simulate):
    """At its stop on precision, or at the budget that the service gives a study with none."""
    (size, budget), inputs = default_sizes(study.goal.uncertainty), study.domain.measure.dimension
    while (made := study.state.asked) < budget:
        # Larger problems are asked in batches, as they would be on a cluster.
        x, study = study.ask(min(max(size - made, (inputs + 1) // 2), budget - made))
        if not len(x):
            break
        study = study.tell(x, simulate(x))
    return study


def truth_of(generated):
    problem = generated.problem
    designs, both_tails = problem.designs(10), replace(problem, limit=1e-5, outcomes_power=15)
    probabilities = both_tails.statistics(asked := designs[:_ASKED])[0]
    counted = np.abs(probabilities - 0.5) < 0.5 - _CERTAIN
    return designs, problem.members(designs), asked[counted], probabilities[counted]


def scores(study, designs, inside, asked, probabilities):
    estimate, goal = study.estimate, study.goal
    found = goal.requirement.verdicts(study.posterior, designs, np.random.default_rng(0))
    bounds = goal.assess(study.posterior, estimate, asked)["event_probability"]
    slack = _TRUTH_ERROR * np.minimum(probabilities, 1 - probabilities)
    held = (bounds["lower"] <= probabilities + slack) & (probabilities - slack <= bounds["upper"])
    conservative = found.surely_inside > estimate["conservative"]["level"]
    wrong = (found.inside >= 0.5) != inside
    return {
        "share holds": estimate["lower"] <= inside.mean() <= estimate["upper"],
        "conservative set holds": inside[conservative].all(),
        "asked": len(held),
        "held": held.sum(),
        "error": wrong.mean(),
        "width": estimate["upper"] - estimate["lower"],
        "conservative size": conservative.sum() / max(1, inside.sum()),
        "wrong": wrong.sum(),
        "sure and wrong": (wrong & (np.abs(found.inside - 0.5) > 0.499)).sum(),
    }


def best_is_reliable(study, problem):
    """From the same runs, with an objective that pulls to the limit. None if there is no best."""
    goal = BestDesign(problem.uncertainty, 0, 1 if problem.limit else -1, study.goal.requirement)
    rng = np.random.default_rng(0)
    if best := goal.estimate(study.posterior, study.history, study.domain.measure, rng).get("best"):
        lenient = replace(problem, limit=problem.limit and _RISK * problem.limit, outcomes_power=16)
        return bool(lenient.inside(lenient.statistics(best["design"][None]))[0])
    return None


def score(family, seed):
    """At the budget and, if the study is asked to stop on precision and does, there too."""
    generated = Generated(Problem.generate(family, seed))
    simulate, truth = generated.simulator(), truth_of(generated)
    study = finished(started(generated, None if seed % _STOPPING else _PRECISION), simulate)
    stop = scores(study, *truth) if study.state.stopped else None
    study = finished(replace(study, precision=None), simulate)
    best = best_is_reliable(study, generated.problem)
    return {"budget": scores(study, *truth), "stop": stop, "best": best}


def summary(studies):
    column = {name: np.array([each[name] for each in studies]) for name in studies[0]}
    return [
        len(studies),
        *(f"{column[name].mean():.0%}" for name in ("share holds", "conservative set holds")),
        f"{column['held'].sum() / max(1, column['asked'].sum()):.0%}",
        f"{column['sure and wrong'].sum() / max(1, column['wrong'].sum()):.1%}",
        *(np.median(column[name]) for name in ("error", "width", "conservative size")),
    ]


def run(options):
    holding = ["Share's interval holds", "Conservative set holds", "Designs' intervals hold"]
    medians = ["Misclassified", "Interval's width", "Conservative set / true set"]
    columns = ["Family", "Studies", *holding, "Misclassified at 99.9%", *medians]
    heading("Robust sets on generated problems", columns)
    totals, best = {"All": [], "At a stop on precision": []}, []
    for family in chosen(options, FAMILIES):
        found = over_seeds(options, score, family)
        row(family, *summary(found["budget"]))
        totals["All"].extend(found["budget"])
        totals["At a stop on precision"].extend(filter(None, found["stop"]))
        best.extend(each for each in found["best"] if each is not None)
    for label, studies in totals.items():
        if studies:
            row(label, *summary(studies))
    print(f"\nOf the {len(best)} best designs that were recommended, {sum(best)} are reliable.")
