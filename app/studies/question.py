"""What a study asks: checked against its sample set, and put in the terms of `core`."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from app.errors import InvalidError
from app.sample_sets.columns import Law
from app.sample_sets.tables import SampleSet
from app.storage.schema import Document
from app.studies import robust
from app.studies.robust_schemas import Robust
from app.studies.schemas import FailureSide, NewStudy, StudyGoal
from app.studies.tables import Study
from core.criteria import CRITERIA
from core.goals.event import Condition, Event
from core.goals.goal import Goal
from core.goals.level_set import LevelSet
from core.goals.optimum import Optimum
from core.goals.robust.best_design import BestDesign
from core.goals.robust.design_set import DesignSet
from core.problem.domain import Domain
from core.problem.history import History
from core.problem.measure import Measure
from core.problem.space import Space
from core.problem.uncertainty import Uncertainty
from core.study import State
from core.study import Study as CoreStudy

_LAWS = TypeAdapter(dict[str, Law])


@dataclass(frozen=True)
class Question:
    """What a study asks and how, as plain data."""

    inputs: list[Document]
    output_names: list[str]
    goal: StudyGoal
    comparisons: list[Document]
    combine: str
    robust: Document | None
    failure_side: FailureSide
    distributions: Document
    correlation: list[list[float]] | None
    criterion: str
    precision: float | None
    confidence: float
    seed: int
    initial_size: int
    starting_rows: int

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(*(getattr(study, item.name) for item in fields(cls)))

    def to_study(self, history: History, state: State) -> CoreStudy:
        return CoreStudy(
            self.to_goal(),
            Domain(self.to_measure()),
            history,
            CRITERIA[self.criterion],
            self.initial_size - self.starting_rows,
            self.precision,
            self.seed,
            state,
        )

    def to_goal(self) -> Goal:
        event = self.to_event()
        objective = self.output_names.index(self.comparisons[0]["output"])
        sign = 1 if self.goal == "minimise" else -1
        if self.robust:
            asked = Robust.model_validate(self.robust)
            uncertainty = robust.to_uncertainty(asked, self.to_measure())
            needed = robust.to_requirement(asked, event, uncertainty, self.failure_side)
            if self.goal == "threshold":
                return DesignSet(uncertainty, needed, self.confidence)
            requirement = needed if event.conditions else None
            return BestDesign(uncertainty, objective, sign, requirement, self.confidence)
        if self.goal == "threshold":
            return LevelSet(event, self.failure_side, self.confidence)
        return Optimum(objective, sign, event if event.conditions else None, self.confidence)

    def to_event(self) -> Event:
        conditions = [
            Condition(self.output_names.index(c["output"]), *_bounds(c["side"], c["threshold"]))
            for c in self.comparisons
            if c["threshold"] is not None
        ]
        return Event(conditions, self.combine == "all")

    def check(self) -> None:
        """What only the whole question can show."""
        if self.robust:
            robust.check(Robust.model_validate(self.robust), self.to_measure())

    def to_subject(self) -> Space:
        """The inputs that its answers are about: a robust study's are the design's alone."""
        measure = self.to_measure()
        return (Uncertainty(measure).designs.measure if self.robust else measure).space

    def to_measure(self) -> Measure:
        laws = _LAWS.validate_python(self.distributions)
        inputs = tuple(
            replace(item, distribution=laws[item.name].to_core()) if item.name in laws else item
            for item in SampleSet(inputs=self.inputs).space.inputs
        )
        return Measure(Space(inputs), np.array(self.correlation) if self.correlation else None)


def columns_of(body: NewStudy, sample_set: SampleSet) -> dict[str, Any]:
    """The study's columns, with every default that depends on the set filled in."""
    _check_distributions(body, sample_set.space)
    _check_correlation(body, sample_set.space)
    initial_size, budget = _sizes(body, sample_set)
    flat = {"output", "threshold", "side"}
    conditions = [c.model_dump() for c in body.conditions or []]
    if body.goal != "threshold" or not conditions:
        conditions.insert(0, body.model_dump(include=flat))
    return body.model_dump(exclude={*flat, "conditions"}) | {
        "sample_set_id": sample_set.id,
        "comparisons": [c | {"output": _output(c["output"], sample_set)} for c in conditions],
        "criterion": body.criterion
        or ("sur_bichon" if body.goal == "threshold" or body.robust else "ei"),
        "initial_size": initial_size,
        "budget": budget,
    }


def _bounds(side: str, threshold: Any) -> tuple[float, float]:
    if side == "between":
        low, high = threshold
        return low - 1e-9 * (high - low), high  # so that the low end is included
    return (-math.inf, threshold) if side == "below" else (threshold, math.inf)


def _output(name: str | None, sample_set: SampleSet) -> str:
    names = sample_set.output_names
    if name is None and len(names) > 1:
        raise InvalidError(f"output: choose one of {', '.join(map(repr, names))}.")
    return names[0 if name is None else sample_set.output_index(name)]


def _sizes(body: NewStudy, sample_set: SampleSet) -> tuple[int, int]:
    dimension, initial_size, budget = len(sample_set.inputs), body.initial_size, body.budget
    if initial_size is None:
        initial_size = max(10, 5 * dimension)
        if budget is not None:
            initial_size = min(initial_size, budget // 2)
    if budget is None:
        further = 50 if body.precision else 10
        budget = max(initial_size, sample_set.sample_count) + further * dimension
        # With no noise, there is no more to learn once every possible point has been run.
        if not any(output["noise_sd"] for output in sample_set.outputs):
            budget = int(min(budget, max(sample_set.space.size, sample_set.sample_count)))
            initial_size = min(initial_size, budget) if body.initial_size is None else initial_size
    if initial_size > budget:
        raise InvalidError(f"initial_size ({initial_size}) is more than the budget ({budget}).")
    return initial_size, budget


def _check_distributions(body: NewStudy, space: Space) -> None:
    inputs = {item.name: item for item in space.inputs}
    for name, law in body.distributions.items():
        item = inputs.get(name)
        if item is None or item.whole:
            cause = "is not a continuous input of the set"
        elif item.logarithmic and law.reach()[0] < 0:
            cause = "is on a log scale, so its distribution must be positive"
        elif not item.lower <= law.to_core().from_normal(np.zeros(1))[0] <= item.upper:
            cause = f"would mostly lie outside its bounds [{item.lower:g}, {item.upper:g}]"
        else:
            continue
        raise InvalidError(f"distributions: {name[:200]!r} {cause}.")


def _check_correlation(body: NewStudy, space: Space) -> None:
    if body.correlation is None:
        return
    size = len(space.inputs)
    if list(map(len, body.correlation)) != [size] * size:
        raise InvalidError(f"correlation: this needs {size} rows of {size}, in the inputs' order.")
    matrix = np.array(body.correlation)
    if not (np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)):
        raise InvalidError("correlation: this must be symmetric, with ones on its diagonal.")
    if np.linalg.eigvalsh(matrix)[0] < 1e-8:
        raise InvalidError("correlation: this is not positive definite, so no inputs can have it.")
