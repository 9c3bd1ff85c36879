"""What a study asks: checked against its sample set, and put in the terms of `core`."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from app.errors import InvalidError
from app.sample_sets.spaces import declared_outputs
from app.sample_sets.tables import SampleSet
from app.storage.schema import Document
from app.studies import robust, scope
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
from core.problem.candidates import CandidateDomain
from core.problem.constrained import domain_of
from core.problem.domain import Domain
from core.problem.history import History
from core.problem.measure import Measure
from core.problem.space import Space
from core.problem.uncertainty import Uncertainty
from core.study import State
from core.study import Study as CoreStudy

_TRIED = 8192  # points, which show every one of a few hundred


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

    def to_study(self, history: History, state: State) -> CoreStudy:
        domain = self.to_domain().after(history)
        return CoreStudy(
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
        correlation = np.array(self.correlation) if self.correlation else None
        return Measure(scope.space_of(vars(self)), correlation)

    def to_domain(self) -> Domain:
        measure = self.to_measure()
        if self.candidates:
            return CandidateDomain(measure, scope.usable(self.candidates, measure.space))
        return domain_of(measure)


def columns_of(body: NewStudy, sample_set: SampleSet, scoped: dict[str, Any]) -> dict[str, Any]:
    """The study's columns, given those of its scope, with every default filled in."""
    initial_size, budget = _sizes(body, sample_set, scoped)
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


def _sizes(body: NewStudy, sample_set: SampleSet, scoped: dict[str, Any]) -> tuple[int, int]:
    initial_size, budget = body.initial_size, body.budget
    space = scope.space_of(scoped)
    ties = len(scoped["fixed"]) + sum(part.is_equality for part in space.allowed)
    widths = (len(item.feature_names) if item.uncertain else 1 for item in space.inputs)
    dimension = max(1, sum(widths) - ties)
    if initial_size is None:
        initial_size = max(10, 5 * dimension)
        if budget is not None:
            initial_size = min(initial_size, budget // 2)
    if budget is None:
        further = 50 if body.precision else 10
        scattered = len(body.robust.tolerances) if body.robust else 0
        budget = max(initial_size, sample_set.sample_count) + further * (dimension + scattered)
        # With no noise, there is no more to learn once every possible point has been run.
        if not any(output["noise_sd"] for output in sample_set.outputs):
            budget = int(min(budget, _runs_to_exhaust(space, scoped, sample_set)))
            initial_size = min(initial_size, budget) if body.initial_size is None else initial_size
    if initial_size > budget:
        raise InvalidError(f"initial_size ({initial_size}) is more than the budget ({budget}).")
    return initial_size, budget


def _runs_to_exhaust(space: Space, scoped: dict[str, Any], sample_set: SampleSet) -> float:
    if scoped["candidates"]:
        return sample_set.sample_count + len(scoped["candidates"])
    size = space.size
    if space.allowed and size < math.inf:
        size = len(
            np.unique(domain_of(Measure(space)).sample(_TRIED, np.random.default_rng(0)), axis=0)
        )
    # In part of a set's space, the rows that it has may all lie elsewhere.
    whole = space.size == sample_set.space.size and not space.allowed
    return max(size, sample_set.sample_count) if whole else size + sample_set.sample_count
