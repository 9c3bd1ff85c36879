"""A question about designs under uncertainty: checked, and put in the terms of `core`."""

import math

import numpy as np

from limen_app.errors import InvalidError
from limen_app.studies.robust_schemas import Robust, Tolerance
from limen_core.goals.event import Event
from limen_core.goals.random_set import CrashSide
from limen_core.goals.robust.average import Means
from limen_core.goals.robust.chance import Chance
from limen_core.goals.robust.requirement import Requirement
from limen_core.problem import uncertainty as core
from limen_core.problem.distributions import Distribution
from limen_core.problem.measure import Measure
from limen_core.problem.space import REACH, Input


def to_uncertainty(robust: Robust, measure: Measure) -> core.Uncertainty:
    tolerances = (
        core.Tolerance(measure.space.names.index(name), _deviation(each), each.relative)
        for name, each in robust.tolerances.items()
    )
    return core.Uncertainty(measure, tuple(tolerances))


def to_requirement(
    robust: Robust, event: Event, uncertainty: core.Uncertainty, crash_side: CrashSide
) -> Requirement:
    if limit := robust.limit:
        return Chance(event, uncertainty, crash_side, limit, bool(robust.probability_at_least))
    return Means(event, uncertainty, crash_side)


def check(robust: Robust, measure: Measure) -> None:
    roles = core.Uncertainty(measure)
    if not roles.chosen:
        raise InvalidError(
            "robust: every input is uncertain, so there is no design to choose. "
            "Leave out robust for the event's probability."
        )
    if not (roles.random or robust.tolerances):
        raise InvalidError(
            "robust: nothing is uncertain. Give an input a distribution, scenarios or a tolerance."
        )
    if len(roles.scenarios) == len(roles.random) and not robust.tolerances:
        _check_resolution(robust, math.prod(roles.scenarios))
    design = {item.name: item for item in roles.designs.measure.space.inputs}
    if uncertain := measure.space.tied - design.keys():
        raise InvalidError(
            f"allowed: {min(uncertain)!r} is uncertain, and a robust study's constraints may tie "
            "only design inputs."
        )
    for name, tolerance in robust.tolerances.items():
        if cause := _fault(design.get(name), tolerance):
            raise InvalidError(f"robust.tolerances: {name[:200]!r} {cause}.")
    if measure.correlation is not None:
        tied = np.count_nonzero(measure.correlation[roles.chosen], axis=1) > 1
        if tied.any():
            name = list(design)[tied.argmax()]
            raise InvalidError(f"correlation: {name!r} is a design input, so it can have none.")


def meaning(measure: Measure) -> str | None:
    """What the probability is, where a study with no `robust` might be taken for one."""
    roles, names = core.Uncertainty(measure), measure.space.names
    free = [j for j in roles.chosen if measure.space.inputs[j].fixed is None]
    if not (free and roles.random):
        return None
    bounded = ", ".join(names[j] for j in free)
    return (
        f"This probability is an average over all values of {bounded}, taken as equally likely, "
        "and is not that of any one design. For that, ask a robust question."
    )


def _check_resolution(robust: Robust, scenarios: int) -> None:
    limit, least = robust.limit or 0.5, 0.5 / scenarios
    if min(limit, 1 - limit) < 0.99 * least:  # so that the rounded figure below is accepted
        raise InvalidError(
            f"robust: {scenarios:,} scenarios cannot show so rare an event. "
            f"A limit of {least:.3g} asks that it happens in none of them."
        )


def _deviation(tolerance: Tolerance) -> Distribution:
    if tolerance.within:
        return Distribution("uniform", {"lower": -tolerance.within, "upper": tolerance.within})
    return Distribution("normal", {"mean": 0.0, "sd": tolerance.sd or 0.0})


def _fault(item: Input | None, tolerance: Tolerance) -> str | None:
    if item is None or item.discrete:
        return "is not a continuous design input"
    size = tolerance.within or tolerance.sd or 0.0
    if size * (max(-item.lower, item.upper) if tolerance.relative else 1) > item.upper - item.lower:
        return f"would mostly scatter outside its bounds [{item.lower:g}, {item.upper:g}]"
    reach = size if tolerance.within else REACH * size
    if item.logarithmic and reach >= (1 if tolerance.relative else item.lower):
        return "is on a log scale, so it must not scatter below 0"
    return None
