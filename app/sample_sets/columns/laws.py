"""How users declare an input's distribution."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from app import limits
from app.schemas import Body, Number
from core.problem.distributions import Distribution
from core.problem.space import REACH

Positive = Annotated[float, Field(ge=1 / limits.MAGNITUDE, le=limits.MAGNITUDE)]


class _Law(Body):
    kind: str

    def to_core(self) -> Distribution:
        return Distribution(self.kind, self.model_dump(exclude={"kind"}))

    def reach(self) -> tuple[float, float]:
        """The range that holds all but a negligible share of the probability."""
        with np.errstate(all="ignore"):
            lower, upper = self.to_core().from_normal(np.array([-REACH, REACH])).tolist()
        return lower, upper

    @model_validator(mode="after")
    def _has_a_spread(self) -> Self:
        lower, upper = self.reach()
        if not -limits.MAGNITUDE <= lower < upper <= limits.MAGNITUDE:
            raise ValueError("these parameters give no usable range of values")
        return self


class _BoundedLaw(_Law):
    lower: Number
    upper: Number

    def reach(self) -> tuple[float, float]:
        if not self.lower <= getattr(self, "mode", self.lower) <= self.upper > self.lower:
            raise ValueError("lower must be below upper, with any mode between them")
        lower, upper = super().reach()
        return (self.lower, self.upper) if lower < upper else (lower, upper)


class Normal(_Law):
    kind: Literal["normal"]
    mean: Number
    sd: Positive


class LogNormal(_Law):
    """`mean` and `sd` are the input's own, not its logarithm's."""

    kind: Literal["lognormal"]
    mean: Positive
    sd: Positive


class Gumbel(_Law):
    """Of maxima."""

    kind: Literal["gumbel"]
    mean: Number
    sd: Positive


class Weibull(_Law):
    kind: Literal["weibull"]
    shape: Positive
    scale: Positive


class Uniform(_BoundedLaw):
    kind: Literal["uniform"]


class TruncatedNormal(_BoundedLaw):
    """`mean` and `sd` are those before truncation."""

    kind: Literal["truncated_normal"]
    mean: Number
    sd: Positive


class Beta(_BoundedLaw):
    kind: Literal["beta"]
    alpha: Annotated[float, Field(ge=0.01, le=1e6)]
    beta: Annotated[float, Field(ge=0.01, le=1e6)]


class Triangular(_BoundedLaw):
    kind: Literal["triangular"]
    mode: Number


Law = Annotated[
    Normal | LogNormal | Gumbel | Weibull | Uniform | TruncatedNormal | Beta | Triangular,
    Field(discriminator="kind"),
]
