"""Studies and what they have learnt."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from app import limits
from app.models.schemas import Flags, Values
from app.schemas import Body, Name, Number, Point, Reply, ResourceReply

StudyStatus = Literal["active", "paused", "done"]
Side = Literal["below", "above"]
FailureSide = Literal["unknown", "inside", "outside"]
CriterionName = Literal["sur_bichon", "bichon"]
Budget = Annotated[int, Field(ge=0, le=10**9)]
LeaseSeconds = Annotated[float, Field(gt=0, le=366 * 24 * 3600)]


class NewStudy(Body):
    sample_set_id: str
    threshold: Number
    output: str | None = Field(None, description="Required if the set has several.")
    side: Side = Field("below", description="The set is where the output is on this side.")
    failure_side: FailureSide = Field("unknown", description="Where points that crash belong.")
    name: Name | None = None
    criterion: CriterionName = "sur_bichon"
    initial_size: int | None = Field(
        None,
        ge=0,
        le=limits.INITIAL_SIZE,
        description="Points are space-filling until the set's rows and the trials reach this. "
        "By default 5 for each input and at least 10, but at most half the budget.",
    )
    budget: Budget | None = Field(
        None,
        description="The set's rows now plus the study's trials never exceed this. "
        "By default, 10 runs for each input after the initial design.",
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


class StudyChange(Body):
    budget: Budget | None = None
    lease_seconds: LeaseSeconds | None = None
    name: Name | None = None

    model_config = ConfigDict(json_schema_extra={"examples": [{"budget": 40}]})


class Resumption(Body):
    retry_failed: bool = Field(
        False, description="Offer failed and abandoned trials again, as after mending a simulator."
    )


class StudyReply(ResourceReply):
    name: str | None
    sample_set_id: str
    input_names: list[str]
    output_names: list[str]
    output: str
    threshold: float
    side: Side
    failure_side: FailureSide
    criterion: CriterionName
    initial_size: int
    budget: int
    seed: int
    lease_seconds: float
    max_attempts: int
    status: StudyStatus
    pause_reason: str | None
    spent: int = Field(description="Of the budget.")
    trial_count: int
    running_trials: int
    waiting_trials: int = Field(description="To be offered again.")
    completed_trials: int


class EstimateReply(Reply):
    probability: float = Field(description="The set's share of the box.")
    lower: float = Field(description="With `upper`, a 95% interval.")
    upper: float
    sample_count: int


class Pending(Reply):
    status: Literal["queued"] = "queued"
    revision: int = Field(description="The state of the study's results that is being analysed.")


class StudyPredictionRequest(Body):
    x: list[Point]

    model_config = ConfigDict(json_schema_extra={"examples": [{"x": [[3, 3], [0, 10]]}]})


class StudyPredictions(Reply):
    inside: Flags = Field(description="Whether `probability` is at least one half.")
    probability: Values = Field(description="Of being inside the set.")
    mean: Values
    sd: Values
    extrapolation: Flags
