"""How users declare an input's distribution: one body for each of `core`'s families."""

import inspect
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, create_model, model_validator

from limen_app import limits
from limen_app.schemas import Body, Number
from limen_core.problem import families
from limen_core.problem.distributions import Distribution
from limen_core.problem.space import REACH

Positive = Annotated[float, Field(ge=1 / limits.MAGNITUDE, le=limits.MAGNITUDE)]

_PARAMETERS: dict[object, object] = {
    float: Number,
    families.Positive: Positive,
    families.Shape: Annotated[float, Field(ge=0.01, le=1e6)],
    list[float]: Annotated[
        list[Number], Field(min_length=5, max_length=limits.LISTED_VALUES, fail_fast=True)
    ],
}


class _Law(Body):
    kind: str

    def to_core(self) -> Distribution:
        return Distribution(self.kind, self.model_dump(exclude={"kind"}))

    def reach(self) -> tuple[float, float]:
        """The range that holds all but a negligible share of the probability."""
        with np.errstate(all="ignore"):
            lower, upper = self.to_core().from_normal(np.array([-REACH, REACH])).tolist()
        if not lower < upper:
            return lower, upper
        return getattr(self, "lower", lower), getattr(self, "upper", upper)

    def support(self) -> tuple[float, float]:
        lower, upper = self.to_core().support
        return getattr(self, "lower", lower), getattr(self, "upper", upper)

    @model_validator(mode="after")
    def _has_a_spread(self) -> Self:
        lower, upper = getattr(self, "lower", -np.inf), getattr(self, "upper", np.inf)
        if not lower <= getattr(self, "mode", lower) <= upper > lower:
            raise ValueError("lower must be below upper, with any mode between them")
        lower, upper = self.reach()
        if not -limits.MAGNITUDE <= lower < upper <= limits.MAGNITUDE or not self.to_core().finite:
            raise ValueError("these parameters give no usable range of values")
        return self


def _body(kind: str, family: families.Family) -> type[_Law]:
    fields: dict[str, Any] = {"kind": (Literal[kind], ...)}
    for name, given in inspect.signature(family).parameters.items():
        default = ... if given.default is given.empty else given.default
        fields[name] = _PARAMETERS[given.annotation], default
    title = "LogNormal" if kind == "lognormal" else kind.title().replace("_", "")
    return create_model(title, __base__=_Law, __doc__=family.__doc__, __module__=__name__, **fields)


LAWS = {kind: _body(kind, family) for kind, family in families.FAMILIES.items()}
# Replies are pickled between processes, which finds a class by its name in its module.
globals().update({body.__name__: body for body in LAWS.values()})

if TYPE_CHECKING:
    Law = _Law
else:
    Law = Annotated[reduce(or_, LAWS.values()), Field(discriminator="kind")]
