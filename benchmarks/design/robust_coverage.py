"""How often a robust study's intervals and conservative set hold, on generated problems."""

from dataclasses import replace

import numpy as np

from benchmarks.design.seeds import chosen, over_seeds
from benchmarks.markdown import heading, row
from core.problem.history import History
from core.study import Study
from testbed.generated import FAMILIES, Problem
from testbed.robust import Generated, default_sizes

_ASKED = 12  # designs whose failure probability is asked for
_TRUTH_ERROR = 0.03  # relative, of brute force, which an interval is not blamed for


def finished(generated):
    """A study with the service's default sizes."""
    problem, simulate = generated.problem, generated.simulator()
    inputs, (size, budget) = len(problem.inputs), default_sizes(problem.uncertainty)
    settings = {"initial_size": size, "seed": generated.source.seed}
    study = Study(problem.goal(), problem.domain, History.empty(inputs, 1), **settings)
    while (made := study.state.asked) < budget:
        # Larger problems are asked in batches, as they would be on a cluster.
        x, study = study.ask(min(max(size - made, (inputs + 1) // 2), budget - made))
        study = study.tell(x, simulate(x))
    return study


def truth_of(generated):
    problem = generated.problem
    designs, both_tails = problem.designs(10), replace(problem, limit=1e-5, outcomes_power=15)
    return designs, problem.members(designs), both_tails.statistics(designs[:_ASKED])[0]


def scores(study, designs, inside, probabilities):
    estimate, goal = study.estimate, study.goal
    found = goal.requirement.verdicts(study.posterior, designs, np.random.default_rng(0))
    bounds = goal.assess(study.posterior, estimate, designs[:_ASKED])["event_probability"]
    slack = _TRUTH_ERROR * np.minimum(probabilities, 1 - probabilities) + 1e-8
    held = (bounds["lower"] <= probabilities + slack) & (probabilities - slack <= bounds["upper"])
    conservative = found.surely_inside > estimate["conservative"]["level"]
    wrong = (found.inside >= 0.5) != inside
    return {
        "share holds": estimate["lower"] <= inside.mean() <= estimate["upper"],
        "conservative set holds": inside[conservative].all(),
        "probabilities hold": held.mean(),
        "error": wrong.mean(),
        "width": estimate["upper"] - estimate["lower"],
        "conservative size": conservative.sum() / max(1, inside.sum()),
        "wrong": wrong.sum(),
        "sure and wrong": (wrong & (np.abs(found.inside - 0.5) > 0.499)).sum(),
    }


def score(family, seed):
    generated = Generated(Problem.generate(family, seed))
    return scores(finished(generated), *truth_of(generated))


def summary(*families):
    column = {name: np.concatenate([each[name] for each in families]) for name in families[0]}
    return [
        len(column["error"]),
        *(f"{column[name].mean():.0%}" for name in list(column)[:3]),
        f"{column['sure and wrong'].sum() / max(1, column['wrong'].sum()):.1%}",
        *(np.median(column[name]) for name in list(column)[3:6]),
    ]


def run(options):
    holding = ["Share's interval holds", "Conservative set holds", "Designs' intervals hold"]
    medians = ["Misclassified", "Interval's width", "Conservative set / true set"]
    columns = ["Family", "Studies", *holding, "Misclassified at 99.9%", *medians]
    heading("Robust sets on generated problems", columns)
    found = []
    for family in chosen(options, FAMILIES):
        found.append(over_seeds(options, score, family))
        row(family, *summary(found[-1]))
    if found:
        row("All", *summary(*found))
