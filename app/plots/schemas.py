from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Format = Literal["png", "svg"]
ModelPlot = Literal["fit", "members", "response", "weights", "sensitivity"]
StudyPlot = Literal["map", "overview", "history"]
Width = Annotated[
    int | None,
    Field(ge=260, le=2400, description="In CSS pixels. The text is sized to be read at it."),
]


class View(BaseModel):
    """With none of `x`, `y` and `at`, a study's map is the slice that shows its boundary best."""

    model_config = ConfigDict(extra="forbid")

    output: str | None = Field(None, description="Of a set or a model. By default, the first.")
    x: str | None = Field(None, description="The input across a map. By default, the first.")
    y: str | None = Field(None, description="The input up a map. By default, the next.")
    at: list[str] = Field(
        [], description="`NAME=VALUE`, to hold another input. By default, each is at its middle."
    )
    width: Width = None
