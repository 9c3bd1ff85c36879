"""Asks, trials and tells."""

from datetime import datetime
from typing import Any, Literal, Self

import pydantic_core
from pydantic import ConfigDict, Field, field_validator, model_validator

from limen_app import limits
from limen_app.schemas import (
    Body,
    Coordinates,
    Name,
    Point,
    Remark,
    Reply,
    ResourceReply,
    ResultPoint,
)
from limen_app.studies.schemas import LeaseSeconds

AskStatus = Literal["queued", "ready", "failed", "cancelled"]
TrialStatus = Literal["running", "waiting", "completed", "failed", "abandoned"]
AttemptStatus = Literal["running", "completed", "failed", "expired", "released"]


class NewAsk(Body):
    count: int = Field(1, ge=1, le=limits.POINTS_PER_ASK)
    worker: Name | None = Field(None, description="A label, kept with the attempt.")
    key: Name | None = Field(None, description="The same key returns the same trials.")
    lease_seconds: LeaseSeconds | None = Field(None, description="By default, the study's.")

    model_config = ConfigDict(json_schema_extra={"examples": [{"count": 1, "worker": "node17"}]})


class AttemptChoice(Body):
    attempt: int | None = Field(
        None, ge=1, description="From the ask. By default, the latest attempt with no result."
    )

    model_config = ConfigDict(json_schema_extra={"examples": [{}]})


class Tell(AttemptChoice):
    x: Point = Field(
        None,
        description="The whole point that the solver was given, if it was not quite the one asked "
        "for. It becomes the trial's point and the row's.",
    )
    y: ResultPoint = Field(None, description="A null, NaN or infinite result is a failed run.")
    noise_sd: ResultPoint = Field(None, description="Of each result, where known.")
    failed: bool = False
    reason: Remark | None = None
    metadata: dict[str, Any] | None = Field(None, description="Such as a job id, kept as given.")

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"y": {"f": 7.2}, "metadata": {"job": "4711"}}]}
    )

    @field_validator("metadata")
    @classmethod
    def _fits(cls, metadata: dict[str, Any] | None) -> Any:
        text = pydantic_core.to_json(metadata, inf_nan_mode="null")
        if len(text) > limits.METADATA_BYTES:
            raise ValueError(f"this may be at most {limits.METADATA_BYTES:,} bytes of JSON")
        return pydantic_core.from_json(text)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.failed and "y" not in self.model_fields_set:
            raise ValueError('give the result as "y", or say "failed": true')
        return self


class AttemptReply(Reply):
    number: int
    status: AttemptStatus
    worker: str | None
    started_at: datetime
    lease_expires_at: datetime
    ended_at: datetime | None
    y: dict[str, float | None] | None
    reason: str | None
    metadata: dict[str, Any] | None = Field(validation_alias="details")


class TrialReply(ResourceReply):
    study_id: str
    number: int
    x: Coordinates
    status: TrialStatus
    y: dict[str, float | None] | None = Field(description="The result that became the row.")
    row: int | None = Field(description="That row's number in the sample set.")
    excluded: bool = Field(description="That row is excluded, so the study ignores `y`.")
    reason: str | None = Field(description="Why it failed, was abandoned or is excluded.")
    attempts: list[AttemptReply] = Field(description="Old ones that were handed back are dropped.")


class HeldTrial(TrialReply):
    """A trial as the holder of one attempt sees it."""

    attempt: int = Field(description="Send it with a tell or heartbeat.")
    lease_seconds: float
    lease_expires_at: datetime


class AskReply(Reply):
    id: str | None = Field(description="Null if there was nothing to hand out.")
    status: AskStatus
    progress: float
    trials: list[HeldTrial]
    done: bool = Field(description="The study is over, and nothing is still running.")
    paused: bool
    paused_by_failures: bool = Field(description="Failed runs paused it, and no person did.")
    running_trials: int = Field(description="In the whole study.")
    reason: str | None = Field(description="Why there are fewer trials than were asked for.")
    retry_after: float | None = Field(description="With no trials, seconds until the next ask.")
