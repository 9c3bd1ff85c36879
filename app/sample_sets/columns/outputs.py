"""How users declare an output."""

from typing import Annotated

from pydantic import Field

from app import limits
from app.schemas import Body, Name


class OutputColumn(Body):
    name: Name
    noise_sd: Annotated[float, Field(ge=0, le=limits.MAGNITUDE)] | None = Field(
        None, description="Of every result that gives none of its own. By default it is estimated."
    )
