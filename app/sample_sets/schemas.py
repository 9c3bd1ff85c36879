from collections import Counter
from typing import Self

from pydantic import ConfigDict, Field, model_validator

from app import limits
from app.sample_sets.columns import InputColumn, OutputColumn
from app.schemas import Body, Coordinates, Name, Point, Remark, Reply, ResourceReply, ResultPoint


class NewSampleSet(Body):
    name: Name = "samples"
    inputs: list[InputColumn] = Field(min_length=1, max_length=limits.INPUTS)
    outputs: list[OutputColumn] = Field(min_length=1, max_length=limits.OUTPUTS)

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "name": "branin",
                    "inputs": [
                        {"name": "a", "lower": -5, "upper": 10},
                        {"name": "b", "lower": 0, "upper": 15},
                    ],
                    "outputs": [{"name": "f"}],
                }
            ]
        }
    )

    @model_validator(mode="after")
    def _columns_fit_together(self) -> Self:
        names = [item.name for item in self.inputs] + [item.name for item in self.outputs]
        ((name, count),) = Counter(names).most_common(1)
        if count > 1:
            raise ValueError(f"the name {name!r} is used for {count} columns")
        if sum(len(item.to_core().feature_names) for item in self.inputs) > limits.INPUTS:
            raise ValueError(f"inputs, with one for each category, may be at most {limits.INPUTS}")
        return self


class SampleSetReply(ResourceReply):
    name: str
    inputs: list[InputColumn]
    outputs: list[OutputColumn]
    sample_count: int = Field(description="The rows that are not excluded.")
    excluded_count: int


class NewSamples(Body):
    x: list[Point]
    y: list[ResultPoint] = Field(description="A null, or a name left out, is a missing result.")
    noise_sd: list[ResultPoint] | None = Field(None, description="Of each result, where known.")


class UploadReply(Reply):
    added: int
    first_row: int = Field(description="The number of the first added row. Rows count from 1.")
    sample_count: int
    missing_results: dict[str, int] = Field(description="For each output, among the added rows.")
    ignored_columns: list[str] = Field(description="A table's columns that the set does not have.")


class SampleReply(Reply):
    row: int
    x: Coordinates
    y: dict[str, float | None]
    noise_sd: dict[str, float | None] | None
    excluded: bool
    exclusion_reason: str | None


class Exclusion(Body):
    excluded: bool
    reason: Remark | None = None

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"excluded": True, "reason": "the mesh was too coarse"}]}
    )
