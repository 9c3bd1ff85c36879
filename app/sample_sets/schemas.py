import codecs
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic_core import from_json

from limen_app import limits
from limen_app.sample_sets.columns import InputColumn, OutputColumn
from limen_app.sample_sets.columns.changes import InputChange
from limen_app.schemas import (
    Allowed,
    Body,
    Coordinates,
    Name,
    Point,
    Remark,
    Reply,
    ResourceReply,
    ResultPoint,
    UniqueName,
)


def noise_columns(outputs: list[str]) -> list[str]:
    """The names under which a table gives each result's noise."""
    return [f"{name}_noise_sd" for name in outputs]


class NewSampleSet(Body):
    name: Name = "samples"
    unique_name: UniqueName = False
    inputs: list[InputColumn] = Field(min_length=1, max_length=limits.INPUTS, fail_fast=True)
    outputs: list[OutputColumn] = Field(min_length=1, max_length=limits.OUTPUTS, fail_fast=True)
    allowed: Allowed = Field(
        [], description="Only combinations that obey these exist, such as `h / t <= 15`."
    )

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
        if len(levels := [column.name for column in self.inputs if column.costs]) > 1:
            raise ValueError(f"only one input may be a fidelity, and {levels} all are")
        if levels and len(self.inputs) == 1:
            raise ValueError(f"there must be another input beside the fidelity {levels[0]!r}")
        names = [item.name for item in self.inputs] + [item.name for item in self.outputs]
        ((name, count),) = Counter(names).most_common(1)
        if count > 1:
            raise ValueError(f"the name {name!r} is used for {count} columns")
        if clashes := set(names) & set(noise_columns([item.name for item in self.outputs])):
            raise ValueError(f"the name {min(clashes)!r} is kept for an output's noise in a table")
        if sum(len(item.to_core().feature_names) for item in self.inputs) > limits.INPUTS:
            raise ValueError(f"inputs, with one for each category, may be at most {limits.INPUTS}")
        return self


class SampleSetChange(Body):
    """The rows stay. So do the boxes of the set's models and studies."""

    name: Name | None = None
    inputs: list[InputChange] = Field([], max_length=limits.INPUTS, fail_fast=True)
    outputs: list[OutputColumn] = Field(
        [],
        max_length=limits.OUTPUTS,
        fail_fast=True,
        description="A new name adds an output. A known one changes the fields that are given.",
    )
    allowed: Allowed | None = Field(None, description="In place of the set's constraints.")

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"inputs": [{"name": "a", "lower": -5, "upper": 12}]}]}
    )


class SampleSetReply(ResourceReply):
    name: str
    inputs: list[InputColumn]
    outputs: list[OutputColumn]
    allowed: list[str]
    sample_count: int = Field(description="The rows that are not excluded.")
    excluded_count: int


class NewSamples(Body):
    x: list[Point]
    y: list[ResultPoint] = Field(description="A null, or a name left out, is a missing result.")
    noise_sd: list[ResultPoint] | None = Field(None, description="Of each result, where known.")


def _text_encoding(name: str) -> str:
    try:
        b"text".decode(name, "replace")
    except (LookupError, ValueError):
        raise ValueError("this is no known encoding of text, such as cp1251") from None
    return codecs.lookup(name).name


class FileOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sheet: str | None = Field(None, description="Of a workbook in which several hold a table.")
    columns: list[Name] = Field([], description="Every column's name, in place of any header.")
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = Field(
        None, description="Of text that is not Unicode or Windows-1252, such as `cp1251`."
    )


class RunOptions(FileOptions):
    unfinished: Literal["skip", "keep"] | None = Field(
        None,
        description="For rows that a status column does not show as finished. By default they "
        "are skipped, and a file that leaves it unclear is refused.",
    )


class UploadOptions(RunOptions):
    repeats: Literal["add", "skip", "refuse"] = Field(
        "add", description="What to do with rows that the set already has, results included."
    )


def _names_an_input(text: str) -> str:
    if not isinstance(fields := from_json(text), dict) or not isinstance(fields.get("name"), str):
        raise ValueError('this must be a JSON object with a "name"')
    return text


class NewFromFile(RunOptions):
    outputs: list[Name] = Field(min_length=1, max_length=limits.OUTPUTS, examples=[["f"]])
    name: Name = "samples"
    unique_name: UniqueName = False
    inputs: list[Name] = Field([], description="By default, judged from the file.")
    ignore: list[Name] = Field([], description="Columns that are neither inputs nor outputs.")
    declare: list[Annotated[str, AfterValidator(_names_an_input)]] = Field(
        [],
        description='An input as JSON, such as `{"name": "a", "lower": 0}`. '
        "Bounds that are not given come from the data.",
    )

    def declared(self) -> dict[str, dict[str, Any]]:
        return {fields["name"]: fields for fields in map(from_json, self.declare)}

    def chosen_inputs(self) -> list[str]:
        return list(dict.fromkeys([*self.inputs, *self.declared()]))

    def named(self) -> list[str]:
        """Every column that the request mentions."""
        return [*self.outputs, *self.chosen_inputs(), *self.ignore]

    @model_validator(mode="after")
    def _gives_each_column_one_role(self) -> Self:
        for name, count in Counter(self.named()).items():
            if count > 1:
                raise ValueError(f"the column {name!r} is named for {count} roles")
        return self


class SkippedRow(Reply):
    line: int = Field(description="Of the file or the sheet, or a JSON record's number.")
    reason: str


class UploadReply(Reply):
    added: int
    first_row: int | None = Field(description="The first added row's number. Rows count from 1.")
    sample_count: int
    repeated_rows: int = Field(description="Those that the set already had, results included.")
    missing_results: dict[str, int] = Field(description="For each output, among the added rows.")
    ignored_columns: list[str] = Field(description="A table's columns that the set does not have.")
    skipped_rows: list[SkippedRow] = Field([], description="The first 100, such as totals.")
    notes: list[str] = Field(description="What was skipped, left out or doubted, and why.")


class SampleSetFromFile(SampleSetReply):
    upload: UploadReply


class SampleReply(Reply):
    row: int
    x: Coordinates
    y: dict[str, float | None]
    noise_sd: dict[str, float | None] | None
    excluded: bool
    exclusion_reason: str | None


class CrashReply(Reply):
    id: str = Field(description="That of the trial which failed.")
    x: Coordinates
    reason: str | None


class Exclusion(Body):
    excluded: bool
    reason: Remark | None = None

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"excluded": True, "reason": "the mesh was too coarse"}]}
    )
