"""A new study's initial size and budget, checked, or chosen if the user gave none."""

import math
from typing import Any

import numpy as np

from limen_app.errors import InvalidError
from limen_app.sample_sets.tables import SampleSet
from limen_app.studies import scope
from limen_app.studies.schemas import NewStudy
from limen_core.arrays import Array
from limen_core.fidelity.levels import Levels
from limen_core.problem.constrained import domain_of
from limen_core.problem.designs import initial_size
from limen_core.problem.domain import Domain
from limen_core.problem.measure import Measure
from limen_core.problem.samples import FEWEST_SAMPLES
from limen_core.problem.space import Space

_TRIED = 8192  # points, which show every one of a few hundred


def columns_of(
    body: NewStudy, sample_set: SampleSet, scoped: dict[str, Any], x: Array
) -> dict[str, int]:
    """`x` are the set's rows. Sizes are worked out in runs of the last level of fidelity."""
    space, size, budget = scope.space_of(scoped), body.initial_size, body.budget
    ties = sum(item.fixed is not None for item in space.inputs)
    ties += sum(part.is_equality for part in space.allowed)
    widths = (len(item.feature_names) if item.uncertain else 1 for item in space.inputs)
    dimension = max(1, sum(widths) - ties)
    cost = float(space.costs[-1])
    usual = max(10, 5 * dimension)
    if budget is not None:
        usual = min(usual, int(budget / cost / 2))
    else:
        made = space.cost(x) / cost
        first = usual if size is None or space.fidelity is not None else size
        scattered = len(body.robust.tolerances) if body.robust else 0
        runs = max(first, made) + (50 if body.precision else 10) * (dimension + scattered)
        # With no noise, there is no more to learn once every possible point has been run.
        if not any(output["noise_sd"] for output in sample_set.outputs):
            runs = min(runs, _runs_to_exhaust(space, scoped, sample_set, made))
        usual, budget = min(usual, int(runs)), math.ceil(round(runs * cost, 6))
    if body.goal in ("threshold", "accuracy") and not body.robust and space.fidelity is None:
        usual = min(usual, initial_size(dimension))  # later runs go on exploring
    if space.fidelity is not None:
        _check_cost(space, budget, x)
        if space.names[space.fidelity] not in scoped["fixed"]:
            usual = Levels(Domain(Measure(space))).initial_size(usual)
    if size is not None and size * space.costs[0] > budget:
        raise InvalidError(f"initial_size ({size}) is more than the budget ({budget}).")
    return {"initial_size": usual if size is None else size, "budget": budget}


def _check_cost(space: Space, budget: int, x: Array) -> None:
    """A budget that was meant as a count of runs would end with no answer."""
    lacking = FEWEST_SAMPLES - space.at_last_level(x).sum()
    if lacking > 0 and budget < (least := space.cost(x) + lacking * space.costs[-1]):
        raise InvalidError(
            f"budget: with a fidelity input it counts cost, not runs, and the set's rows count "
            f"too. An answer needs {FEWEST_SAMPLES} runs of the last level, so give at least "
            f"{math.ceil(least)}."
        )


def _runs_to_exhaust(
    space: Space, scoped: dict[str, Any], sample_set: SampleSet, made: float
) -> float:
    each = space.costs.sum() / space.costs[-1]  # a point may be run at every level
    if scoped["candidates"]:
        return float(made + each * len(scoped["candidates"]))
    size = space.size
    if space.allowed and size < math.inf:
        drawn = domain_of(Measure(space)).sample(_TRIED, np.random.default_rng(0))
        size = len(np.unique(drawn, axis=0))
    # In part of a set's space, the rows that it has may all lie elsewhere.
    whole = space.size == sample_set.space.size and not space.allowed
    return float(max(each * size, made) if whole else each * size + made)
