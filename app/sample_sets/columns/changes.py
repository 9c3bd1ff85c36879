"""How users change an input that exists."""

from typing import Literal

from pydantic import Field

from limen_app import limits
from limen_app.sample_sets.columns.laws import Law, Positive
from limen_app.schemas import Body, Name, Number


class BoundsChange(Body):
    """A field that is left out stays as it is."""

    name: Name
    lower: Number | None = Field(None, description="A null bound is inferred again.")
    upper: Number | None = None
    values: list[Number] | None = Field(None, max_length=limits.LISTED_VALUES, fail_fast=True)
    step: Positive | None = None


class InputChange(BoundsChange):
    scale: Literal["linear", "log"] = "linear"
    distribution: Law | None = None
    categories: list[Name] = Field(
        [], max_length=limits.INPUTS, fail_fast=True, description="Any that are new are added."
    )
