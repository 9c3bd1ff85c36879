"""The base of request and reply bodies, and the value types that they share."""

from datetime import datetime
from itertools import islice
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema, model_validator

from limen_app import limits


class Body(BaseModel):
    """Strict, so that a boolean is no number and a misspelt field is no default."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _has_few_unknown_fields(cls, given: Any) -> Any:
        """Each would become an error that takes a kilobyte, and only the first few are shown."""
        if not isinstance(given, dict) or len(given) <= limits.FAULTS_SHOWN:
            return given
        known = cls.model_fields
        unknown = islice((name for name in given if name not in known), limits.FAULTS_SHOWN)
        return {name: given[name] for name in (*known, *unknown) if name in given}


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class ResourceReply(Reply):
    id: str
    created_at: datetime


def _printable(text: str) -> str:
    if not text.isprintable() or text != text.strip():
        raise ValueError("control characters and surrounding spaces are not allowed")
    return text


def _one_line(text: str) -> str:
    return _printable(" ".join(text.split()))


def _storable(text: str) -> str:
    return text[:2000].replace("\0", "\N{REPLACEMENT CHARACTER}")


Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_printable)]
UniqueName = Annotated[
    bool, Field(exclude=True, description="Refuse a name that another of its kind has, with 409.")
]
# Free text that comes with a result is trimmed to fit, because refusing it would lose the result.
Remark = Annotated[str, AfterValidator(_storable)]
FormulaText = Annotated[
    str, Field(min_length=1, max_length=limits.FORMULA_CHARACTERS), AfterValidator(_one_line)
]
Allowed = Annotated[list[FormulaText], Field(max_length=limits.CONSTRAINTS, fail_fast=True)]
Coordinates = dict[str, float | int | str]
Number = Annotated[float, Field(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]


def _point_schema(value: dict[str, Any]) -> WithJsonSchema:
    by_order, by_name = {"items": value}, {"additionalProperties": value}
    return WithJsonSchema(
        {
            "description": "An array in declared order, or an object by name. "
            "Where there is one column, a bare value will do.",
            "anyOf": [{"type": "array", **by_order}, {"type": "object", **by_name}, value],
        }
    )


# `app.sample_sets.points` checks these, because it knows the columns' names.
Point = Annotated[Any, _point_schema({"type": ["number", "string"]})]
ResultPoint = Annotated[Any, _point_schema({"type": ["number", "null"]})]


class QueryPoint(str):
    """A point as a query gives it: values with commas between."""
