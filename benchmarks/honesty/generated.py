"""Studies of the generated problems, beside release a052e20's answers to the same ones."""

import json
from functools import partial

import numpy as np

from benchmarks.cache import SCRATCH, cached
from benchmarks.harness import REFERENCE
from benchmarks.honesty.scores import RUNS_PER_INPUT, score
from benchmarks.markdown import heading, row
from testbed.generated import FAMILIES, Problem
from testbed.studies import continued, generated_study

PRECISION, MOST_RUNS = 0.1, 100
_CLAIMS = "Interval holds", "Conservative set inside", "Wrong at 99.9%"
_SIZES = "Set error", "Interval width", "Conservative set"


def at_the_budget(options):
    heading(
        "At the default budget, with a052e20 in brackets", ["Family", "Studies", *_CLAIMS, *_SIZES]
    )
    lines = (REFERENCE / "generated-a052e20.jsonl").read_text().splitlines()
    release = {(each["family"], each["seed"]): each for each in map(json.loads, lines)}
    for family, scores in _by_family(options, None):
        ours = _claims(scores) + _sizes(scores)
        keys = [(each["family"], each["seed"]) for each in scores]
        if all(key in release for key in keys):
            earlier = [release[key] for key in keys]
            ours = map("{} ({})".format, ours, _claims(earlier) + _sizes(earlier))
        row(family, len(scores), *ours)


def at_a_stop(options):
    title = f"At a stop on a precision of {PRECISION}, within {MOST_RUNS} runs"
    heading(title, ["Family", "Stopped", *_CLAIMS, "Median runs"])
    for family, scores in _by_family(options, PRECISION):
        stopped = [each for each in scores if each["stopped"]]
        figures = [*_claims(stopped), _median(stopped, "runs")] if stopped else ["–"] * 4
        row(family, f"{len(stopped)} of {len(scores)}", *figures)


def _by_family(options, precision):
    """Each family's scores, and then all of them."""
    seeds, everything = range(options.first_seed, options.first_seed + (options.seeds or 25)), []
    for family in options.problems or FAMILIES:
        path = SCRATCH / f"honesty-{family}-{precision}.json"
        scores = [cached(path, str(s), partial(_scored, family, s, precision)) for s in seeds]
        everything += scores
        yield family, scores
    yield "**All**", everything


def _scored(family, seed, precision):
    problem = Problem.generate(family, seed)
    budget = MOST_RUNS if precision else RUNS_PER_INPUT * problem.dimension
    study = continued(generated_study(problem, precision=precision), problem.simulator(), budget)
    estimate, space = study.estimate, study.domain.measure.space

    def classify(x):
        found = study.goal.classify(study.posterior, estimate, space.to_points(x))
        return found["probability"], found["conservative"]

    spent = {"stopped": study.state.stopped, "runs": len(study.history.taken)}
    return score(problem, estimate["lower"], estimate["upper"], classify) | spent


def _claims(scores):
    def total(name):
        return sum(each[name] for each in scores)

    sure = total("sure_and_wrong_points") / max(1, total("wrong_points"))
    return [f"{total(name) / len(scores):.0%}" for name in ("holds", "contained")] + [f"{sure:.1%}"]


def _sizes(scores):
    return [f"{_median(scores, name):.1%}" for name in ("error", "width", "conservative")]


def _median(scores, name):
    return float(np.median([each[name] for each in scores]))
