"""Tables of records, such as measured load histories, that an input may be drawn from."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, WithJsonSchema

from limen_app import limits
from limen_app.schemas import Body, Name, ResourceReply

# `app.sample_sets.points` checks these, and names the value that is wrong.
_Values = Annotated[list[Any], WithJsonSchema({"type": "array", "items": {"type": "number"}})]


class NewScenarios(Body):
    records: dict[Name, _Values] = Field(
        min_length=2,
        max_length=limits.SCENARIOS,
        fail_fast=True,
        description="By name. They have the same length, and are equally likely.",
    )

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"records": {"calm": [2, 3, 2], "storm": [9, 24, 17]}}]}
    )


class ScenariosReply(ResourceReply):
    names: list[str]
    length: int = Field(description="Of each record.")
    dimension: int = Field(description="How many coordinates stand for a record in a model.")
    explained: float = Field(description="The share of the variance in its principal components.")
