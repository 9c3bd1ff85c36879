"""How users declare an output."""

from dataclasses import replace
from math import inf
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from limen_app import limits
from limen_app.sample_sets.columns.laws import Positive
from limen_app.schemas import Body, FormulaText, Name, Number
from limen_core.arrays import Array, Mask
from limen_core.problem.known import KnownOutput
from limen_core.problem.outputs import Output
from limen_core.problem.scales import LINEAR, Scale
from limen_core.problem.space import Space


class OutputColumn(Body):
    name: Name
    formula: FormulaText | None = Field(
        None,
        description="Of the inputs, such as `rho * h * t`. No simulator need give this output.",
    )
    noise_sd: Annotated[float, Field(ge=0, le=limits.MAGNITUDE)] | None = Field(
        None, description="Of every result that gives none of its own. By default it is estimated."
    )
    type: Literal["continuous", "pass_fail"] = Field(
        "continuous", description="The latter is 0 or 1."
    )
    scale: Literal["auto", "linear", "log"] = Field(
        "auto", description="On which it is modelled. `log` implies `positive`."
    )
    positive: bool = Field(False, description="It is never below zero, and nor is a prediction.")
    floor: Number | None = Field(None, description="A result at or below this says only that.")
    ceiling: Number | None = Field(None, description="A result at or above this says only that.")
    step: Positive | None = Field(None, description="Results are rounded to multiples of this.")
    placeholders: list[Number] | None = Field(
        None,
        max_length=limits.PLACEHOLDERS,
        description="Values that mean that the run failed. Unless this is given, if only as [], a "
        "value far from all others is taken to say no more than which side it is on.",
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        floor, ceiling = self._limits
        bounded = self.step or floor > -inf or ceiling < inf
        if self.type == "pass_fail" and (bounded or self.scale == "log"):
            raise ValueError(f"{self.name!r} is 0 or 1, so it takes no limits, step or log scale")
        if self.formula and (bounded or self.placeholders or self.type == "pass_fail"):
            raise ValueError(f"{self.name!r} is a formula, so its results are exact")
        if floor >= ceiling or (self.step or 0) > ceiling - floor:
            raise ValueError(f"the ceiling of {self.name!r} must be above its floor, by any step")
        if self._least > floor > -inf or self._least >= ceiling:
            raise ValueError(f"{self.name!r} is positive, so it can have no limit below zero")
        return self

    def to_core(self, space: Space) -> Output:
        kind = Output(*self._limits, self.step or 0.0)
        return replace(
            Output.two_valued(0.0, 1.0) if self.type == "pass_fail" else kind,
            least=self._least,
            scale=Scale("log") if self.scale == "log" else LINEAR,
            finds_scale=self.scale == "auto" and self.type == "continuous",
            finds_placeholders=self.placeholders is None,
            known=KnownOutput.of(space, self.formula) if self.formula else None,
        )

    def contradicts(self, results: Array) -> tuple[Mask, str]:
        """Which results cannot be this output's, and why."""
        real = ~np.isnan(results) & ~np.isin(results, self.placeholders or [])
        if self.type == "pass_fail":
            return real & ~np.isin(
                results, [0, 1]
            ), "is not 0 or 1, as the output is declared to be"
        return real & (results < self._least), "is negative, but the output is declared positive"

    @property
    def _limits(self) -> tuple[float, float]:
        floor, ceiling = self.floor, self.ceiling
        return -inf if floor is None else floor, inf if ceiling is None else ceiling

    @property
    def _least(self) -> float:
        return 0.0 if self.positive or self.scale == "log" else -inf
