"""How users declare an input."""

from typing import Literal, Self

from pydantic import Field, model_validator

from app import limits
from app.sample_sets.columns.laws import Law
from app.schemas import Body, Name, Number
from core.problem.space import Input


class InputColumn(Body):
    name: Name
    type: Literal["continuous", "integer", "categorical"] = "continuous"
    lower: Number | None = Field(None, description="With a distribution, bounds are optional.")
    upper: Number | None = None
    scale: Literal["linear", "log"] = "linear"
    categories: list[Name] | None = Field(None, min_length=2, max_length=limits.INPUTS)
    distribution: Law | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.categories and "type" not in self.model_fields_set:
            self.type = "categorical"
        if self.distribution and self.type != "continuous":
            raise ValueError(f"{self.name!r} is {self.type}, so it cannot have a distribution")
        if self.type == "categorical" or self.categories:
            self._check_categories()
        else:
            self._fill_bounds()
            self._check_bounds()
        return self

    def _check_categories(self) -> None:
        numeric = self.lower is not None or self.upper is not None or self.scale != "linear"
        if self.type != "categorical" or not self.categories or numeric:
            raise ValueError(
                f"a categorical {self.name!r} needs categories, and no bounds or scale"
            )
        if len(set(self.categories)) < len(self.categories):
            raise ValueError(f"the categories of {self.name!r} must differ")

    def _fill_bounds(self) -> None:
        if self.distribution and (self.lower is None or self.upper is None):
            lower, upper = self.distribution.reach()
            self.lower = lower if self.lower is None else self.lower
            self.upper = upper if self.upper is None else self.upper
            skewed = self.distribution.kind == "lognormal" and self.lower > 0
            if skewed and "scale" not in self.model_fields_set:
                self.scale = "log"

    def _check_bounds(self) -> None:
        if self.lower is None or self.upper is None:
            raise ValueError(f"{self.name!r} needs lower and upper bounds, or a distribution")
        size = max(abs(self.lower), abs(self.upper))
        if not self.upper - self.lower > max(1 / limits.MAGNITUDE, 1e-13 * size):
            raise ValueError(f"the lower bound of {self.name!r} must be below its upper bound")
        if self.scale == "log" and self.lower < 1 / limits.MAGNITUDE:
            raise ValueError(f"{self.name!r} is on a log scale, so its bounds must be positive")
        if self.scale == "log" and self.distribution and self.distribution.reach()[0] < 0:
            raise ValueError(
                f"{self.name!r} is on a log scale, so its distribution must be positive"
            )
        if self.type == "integer" and (self.lower % 1 or self.upper % 1):
            raise ValueError(f"{self.name!r} is an integer, so its bounds must be whole")

    def to_core(self) -> Input:
        if self.categories:
            return Input.categorical(self.name, tuple(self.categories))
        assert self.lower is not None
        assert self.upper is not None
        return Input(
            self.name,
            self.lower,
            self.upper,
            logarithmic=self.scale == "log",
            whole=self.type == "integer",
            distribution=self.distribution.to_core() if self.distribution else None,
        )
