"""Where a study may look, and the record of changes to what it asks."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from limen_app import limits
from limen_app.sample_sets.columns.changes import BoundsChange
from limen_app.schemas import Allowed, Body, Number, Point, Reply


class Scope(Body):
    inputs: list[BoundsChange] = Field(
        [],
        max_length=limits.INPUTS,
        fail_fast=True,
        description="The study's own bounds, for some inputs. A null bound is the set's.",
    )
    allowed: Allowed = Field([], description="Constraints between inputs, beside the set's own.")
    keep_relations: bool | None = Field(
        None,
        description="Whether to keep to linear relations that all the rows obey. By default yes, "
        "unless one merely ties two inputs whose bounds were declared.",
    )
    fixed: dict[str, Number | str] = Field(
        {}, max_length=limits.INPUTS, description="By input, the one value at which to hold it."
    )
    candidates: Annotated[list[Point], Field(min_length=1)] | None = Field(
        None, description="The only points that can be run."
    )


class EditReply(Reply):
    """A change to the question. Steps from `last_row` on answer the new one."""

    made_at: datetime
    last_row: int
    before: dict[str, Any] = Field(description="The fields that changed, as they were.")
    after: dict[str, Any]
    estimate: dict[str, Any] | None = Field(description="The last answer to the old question.")
