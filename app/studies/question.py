"""What a study asks: checked against its sample set, and put in the terms of `core`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Self

import numpy as np

from limen_app import limits
from limen_app.errors import InvalidError
from limen_app.sample_sets.spaces import declared_outputs
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.schema import Document
from limen_app.studies import robust, scope
from limen_app.studies.robust_schemas import Robust
from limen_app.studies.schemas import FailureSide, NewStudy, StudyGoal
from limen_app.studies.tables import Study
from limen_core.criteria import CRITERIA
from limen_core.fidelity.study import MultiFidelityStudy
from limen_core.goals.accuracy import Accuracy
from limen_core.goals.event import Condition, Event
from limen_core.goals.goal import Goal
from limen_core.goals.level_set import LevelSet
from limen_core.goals.optimum import Optimum
from limen_core.goals.robust.best_design import BestDesign
from limen_core.goals.robust.design_set import DesignSet
from limen_core.problem.candidates import CandidateDomain
from limen_core.problem.constrained import domain_of
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.space import Space
from limen_core.problem.uncertainty import Uncertainty
from limen_core.study import State
from limen_core.study import Study as CoreStudy

_USUAL_CRITERIA = {"threshold": "sur_bichon", "accuracy": "imse"}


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
    allowed: list[str] = field(default_factory=list)
    noticed: list[str] = field(default_factory=list)
    keep_relations: bool = False
    fixed: Document = field(default_factory=dict)
    candidates: list[Document] | None = None
    outputs: list[Document] = field(default_factory=list)

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(*(getattr(study, item.name) for item in fields(cls)))

    @property
    def watched_columns(self) -> list[int]:
        return [self.output_names.index(each["output"]) for each in self.comparisons]

    def to_study(self, history: History, state: State, cost_left: float = math.inf) -> CoreStudy:
        domain = self.to_domain().after(history)
        kind: Callable[..., CoreStudy] = CoreStudy
        if (column := domain.measure.space.fidelity) is not None:
            free = self.inputs[column]["name"] not in self.fixed
            kind = partial(MultiFidelityStudy, cost_left=cost_left, runs_cheaper=free)
        return kind(
            self.to_goal(),
            domain,
            history,
            CRITERIA[self.criterion],
            self.initial_size - self.starting_rows,
            self.precision,
            self.seed,
            state,
            declared_outputs(self.outputs, domain.measure.space),
        )

    def to_goal(self) -> Goal:
        if self.goal == "accuracy":
            return Accuracy([self.output_names.index(c["output"]) for c in self.comparisons])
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
        declared = declared_outputs(self.outputs, self.to_measure().space)
        for each, column in zip(self.comparisons, self.watched_columns, strict=True):
            if each["threshold"] is not None and not declared[column].can_tell(each["threshold"]):
                raise InvalidError(
                    f"As {each['output']!r} is declared, no result can tell the sides of "
                    f"{each['threshold']} apart. Choose a threshold between its least and "
                    "greatest result, such as 0.5 for pass or fail."
                )
        if self.robust:
            robust.check(Robust.model_validate(self.robust), self.to_measure())

    def to_subject(self) -> Space:
        """The inputs that its answers are about: a robust study's are the design's alone."""
        measure = self.to_measure()
        return (Uncertainty(measure).designs.measure if self.robust else measure).space

    def to_measure(self) -> Measure:
        correlation = np.array(self.correlation) if self.correlation else None
        return Measure(scope.space_of(vars(self)), correlation)

    def to_domain(self) -> Domain:
        measure = self.to_measure()
        if self.candidates:
            return CandidateDomain(measure, scope.usable(self.candidates, measure.space))
        return domain_of(measure)


def columns_of(body: NewStudy, sample_set: SampleSet, scoped: dict[str, Any]) -> dict[str, Any]:
    """The study's columns, given those of its scope, with its outputs and criterion filled in."""
    flat = {"output", "threshold", "side"}
    conditions = [c.model_dump() for c in body.conditions or []]
    if body.goal == "accuracy" and body.output is None:
        simulated = [name for name in sample_set.output_names if name not in sample_set.formulas]
        if len(simulated) > limits.CONDITIONS:
            raise InvalidError(
                f"output: a study models at most {limits.CONDITIONS}, so choose one."
            )
        conditions = [body.model_dump(include=flat) | {"output": name} for name in simulated]
    elif body.goal != "threshold" or not conditions:
        conditions.insert(0, body.model_dump(include=flat))
    return body.model_dump(exclude={*flat, "conditions"}) | {
        "sample_set_id": sample_set.id,
        "comparisons": [c | {"output": _output(c["output"], sample_set)} for c in conditions],
        "criterion": body.criterion
        or ("sur_bichon" if body.robust else _USUAL_CRITERIA.get(body.goal, "ei")),
        **scoped,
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
