"""Studies: what they look for, and within which limits."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from limen_app import limits
from limen_app.sample_sets.columns import InputColumn, Law
from limen_app.schemas import Body, Coordinates, Name, Number, ResourceReply, UniqueName
from limen_app.studies.robust_schemas import Robust
from limen_app.studies.scope_schemas import Scope
from limen_core.criteria import CRITERIA

StudyStatus = Literal["active", "paused", "done"]
StudyGoal = Literal["threshold", "minimise", "maximise", "accuracy"]
Side = Literal["below", "above", "between"]
FailureSide = Literal["unknown", "inside", "outside"]
if TYPE_CHECKING:
    CriterionName = str
else:
    CriterionName = Literal[tuple(CRITERIA)]
_IMPROVING = " or ".join(name for name, each in CRITERIA.items() if each.seeks == "improvement")
_INTEGRAL = ", ".join(name for name, each in CRITERIA.items() if each.integral)
Threshold = Number | Annotated[list[Number], Field(min_length=2, max_length=2)]
Budget = Annotated[int, Field(ge=0, le=10**12)]
LeaseSeconds = Annotated[float, Field(gt=0, le=366 * 24 * 3600)]
Precision = Annotated[float, Field(gt=0, le=1)]
_EACH_INPUT = Field(max_length=limits.INPUTS, fail_fast=True)
Correlation = Annotated[list[Annotated[list[Number], _EACH_INPUT]], _EACH_INPUT]


class _Comparison(Body):
    output: str | None = Field(None, description="Required if the set has several.")
    threshold: Threshold | None = Field(
        None, description="For `between`, the low and the high one."
    )
    side: Side = Field("below", description="The set is where the output is on this side.")

    @model_validator(mode="after")
    def _side_suits_threshold(self) -> Self:
        pair = self.threshold if isinstance(self.threshold, list) else None
        if pair and "side" not in self.model_fields_set:
            self.side = "between"
        if (self.side == "between") != bool(pair) or (pair and pair[0] >= pair[1]):
            raise ValueError('"between" takes a threshold [low, high], and other sides one number')
        return self


class Condition(_Comparison):
    threshold: Threshold


class NewStudy(Scope, _Comparison):
    sample_set_id: str
    goal: StudyGoal = Field(
        "threshold",
        description="`accuracy` seeks a model that is accurate everywhere, of `output` or of all.",
    )
    conditions: list[Condition] | None = Field(
        None,
        min_length=1,
        max_length=limits.CONDITIONS,
        fail_fast=True,
        description="Several, in place of `output`, `threshold` and `side`. "
        "To minimise or maximise `output`, what must hold at the optimum.",
    )
    combine: Literal["all", "any"] = Field("all", description="How many conditions must hold.")
    robust: Robust | None = Field(
        None, description="Ask about designs, each judged over the uncertain inputs."
    )
    failure_side: FailureSide = Field("unknown", description="Where points that crash belong.")
    distributions: dict[str, Law] = Field(
        {}, fail_fast=True, description="By input, in place of the set's own."
    )
    correlation: Correlation | None = Field(
        None, description="Of the inputs' normal scores (a Gaussian copula), in declared order."
    )
    precision: Precision | None = Field(
        None,
        description="Stop once half the interval is within this share of the probability. "
        "For `accuracy`, once the model's RMSE is within this share of the output's sd.",
    )
    confidence: float = Field(0.95, ge=0.5, le=0.99, description="Of the conservative set.")
    name: Name | None = None
    unique_name: UniqueName = False
    criterion: CriterionName | None = Field(None, description="By default `sur_bichon`, or `ei`.")
    initial_size: int | None = Field(
        None,
        ge=0,
        le=limits.INITIAL_SIZE,
        description="Points are space-filling until the set's rows and the trials reach this. "
        "With d inputs, by default 2d + 2, or 5d for an optimum or a robust study. That is at "
        "least 10, but at most half the budget.",
    )
    budget: Budget | None = Field(
        None,
        description="The set's rows now plus the study's trials never exceed this. "
        "By default, 10 runs for each input, or 50 with `precision`, on top of the set's rows or "
        "of 5 runs for each input, whichever are more. "
        "With a fidelity input it limits their cost, in the unit of its `costs`.",
    )
    seed: int = Field(0, ge=0, lt=2**63)
    lease_seconds: LeaseSeconds = Field(
        48 * 3600, description="A trial with no result or heartbeat for this long is offered again."
    )
    max_attempts: int = Field(3, ge=1, le=100, description="Expired leases before giving up.")

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"sample_set_id": "SAMPLE_SET_ID", "threshold": 10, "budget": 30}]
        }
    )

    @model_validator(mode="after")
    def _asks_one_question(self) -> Self:
        improving = bool(self.criterion and CRITERIA[self.criterion].seeks == "improvement")
        if improving and "goal" not in self.model_fields_set and self.threshold is None:
            self.goal = "maximise" if self.side == "above" else "minimise"
        if self.goal == "accuracy":
            self._check_accuracy()
        elif self.goal != "threshold":
            if self.threshold is not None or self.precision:
                raise ValueError(
                    f"to {self.goal}, give no threshold or precision. Limits go in conditions"
                )
            if self.criterion and not (improving or self.robust):
                raise ValueError(f"to {self.goal}, the criterion must be {_IMPROVING}")
        elif improving:
            raise ValueError(
                f'{self.criterion} takes no threshold: set "goal" to minimise or maximise'
            )
        elif (self.threshold is None) == (self.conditions is None):
            raise ValueError("give either a threshold or conditions")
        elif self.conditions and (self.output or "side" in self.model_fields_set):
            raise ValueError("with conditions, each has its own output and side")
        return self

    def _check_accuracy(self) -> None:
        if self.threshold is not None or self.conditions or self.robust:
            raise ValueError("for accuracy, give no threshold, conditions or robust")
        if self.criterion not in (None, "imse"):
            raise ValueError("for accuracy, the criterion must be imse")

    @model_validator(mode="after")
    def _suits_a_robust_question(self) -> Self:
        if self.robust and self.criterion and not CRITERIA[self.criterion].integral:
            raise ValueError(f"with robust, the criterion must be one of {_INTEGRAL}")
        limited = self.robust and not self.robust.statistic
        if limited and self.goal != "threshold" and not self.conditions:
            raise ValueError("a robust probability is that of conditions, and there are none")
        return self


class StudyChange(Scope):
    """Each field that is given replaces the study's, but `inputs` changes only what it names.

    The runs and crashes are kept, and the history marks the change.
    """

    output: str | None = None
    threshold: Threshold | None = None
    side: Side | None = None
    conditions: list[Condition] | None = Field(None, max_length=limits.CONDITIONS, fail_fast=True)
    combine: Literal["all", "any"] | None = None
    robust: Robust | None = None
    failure_side: FailureSide | None = None
    distributions: dict[str, Law] = Field({}, fail_fast=True)
    correlation: Correlation | None = None
    confidence: float | None = None
    budget: Budget | None = None
    precision: Precision | None = Field(None, description="Null turns the stopping rule off.")
    lease_seconds: LeaseSeconds | None = None
    name: Name | None = None

    model_config = ConfigDict(json_schema_extra={"examples": [{"budget": 40}]})


class Resumption(Body):
    retry_failed: bool | None = Field(
        None,
        description="Offer every failed and abandoned trial again, or none. By default, those "
        "since the last result are, if there are several: as after mending a simulator.",
    )


class StudyReply(ResourceReply):
    name: str | None
    sample_set_id: str
    inputs: list[InputColumn] = Field(description="With the study's own bounds and distributions.")
    allowed: list[str] = Field(description="Its own constraints, and its set's.")
    noticed: list[str] = Field(description="Linear relations that the rows obeyed at its start.")
    keep_relations: bool
    fixed: Coordinates
    candidates: list[Coordinates] | None
    notes: list[str] = Field(description="What its owner should know of where it looks.")
    input_names: list[str]
    output_names: list[str]
    result_names: list[str] = Field(description="The outputs that a simulator is to give.")
    formulas: dict[str, str] = Field(description="By name, of the outputs that are computed.")
    goal: StudyGoal
    output: str = Field(description="The objective, or with the next two the first condition.")
    watched_outputs: list[str] = Field(description="All the outputs that it models.")
    threshold: Threshold | None
    side: Side
    conditions: list[Condition]
    combine: Literal["all", "any"]
    robust: Robust | None
    design_names: list[str] = Field(description="The inputs that are not uncertain.")
    uncertain_names: list[str]
    distributions: dict[str, Law]
    correlation: list[list[float]] | None
    precision: float | None
    confidence: float
    failure_side: FailureSide
    criterion: CriterionName
    initial_size: int
    budget: int
    budget_unit: Literal["runs", "cost"] = Field(description="Cost, with a fidelity input.")
    seed: int
    lease_seconds: float
    max_attempts: int
    status: StudyStatus
    pause_reason: str | None
    stop_reason: str | None = Field(description="Why it hands out no more new points.")
    spent: int | float = Field(description="Of the budget.")
    trial_count: int
    running_trials: int
    waiting_trials: int = Field(description="To be offered again.")
    completed_trials: int
