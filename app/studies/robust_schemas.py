"""Questions about designs under uncertainty."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from limen_app import limits
from limen_app.sample_sets.columns.laws import Positive
from limen_app.schemas import Body

Limit = Annotated[float, Field(ge=limits.PROBABILITY, le=1 - limits.PROBABILITY)]


class Tolerance(Body):
    """How a design input scatters around its nominal value."""

    sd: Positive | None = Field(None, description="Of a normal scatter.")
    within: Positive | None = Field(None, description="Or a uniform one, this far each way.")
    relative: bool = Field(False, description="The size is a share of the nominal value.")

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if (self.sd is None) == (self.within is None):
            raise ValueError('give either "sd" or "within"')
        return self


class Robust(Body):
    """Inputs that have a distribution are uncertain, and the others are the design."""

    probability_at_most: Limit | None = Field(None, description="Of the event, at a design.")
    probability_at_least: Limit | None = None
    statistic: Literal["mean"] | None = Field(
        None, description="In place of a probability: the outputs' means meet the conditions."
    )
    tolerances: dict[str, Tolerance] = Field(
        {}, max_length=limits.INPUTS, fail_fast=True, description="By design input."
    )

    @property
    def limit(self) -> float | None:
        return self.probability_at_most or self.probability_at_least

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if [self.probability_at_most, self.probability_at_least, self.statistic].count(None) != 2:
            raise ValueError(
                'give one of "probability_at_most", "probability_at_least" and "statistic": "mean"'
            )
        return self
