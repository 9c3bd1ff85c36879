"""How users declare an output."""

from typing import Annotated

from pydantic import Field

from app import limits
from app.schemas import Body, FormulaText, Name
from core.problem.known import KnownOutput
from core.problem.outputs import Output
from core.problem.space import Space


class OutputColumn(Body):
    name: Name
    formula: FormulaText | None = Field(
        None,
        description="Of the inputs, such as `rho * h * t`. No simulator need give this output.",
    )
    noise_sd: Annotated[float, Field(ge=0, le=limits.MAGNITUDE)] | None = Field(
        None, description="Of every result that gives none of its own. By default it is estimated."
    )

    def to_core(self, space: Space) -> Output:
        return Output(known=KnownOutput.of(space, self.formula) if self.formula else None)
