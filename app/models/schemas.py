from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, SkipValidation

from app.schemas import Body, Name, Point, Reply, ResourceReply

Method = Literal["auto", "ues", "eg", "sp", "kriging", "rbf", "prs"]
ModelStatus = Literal["queued", "running", "ready", "failed", "cancelled"]
# These come straight from NumPy, and may be millions long.
Values = Annotated[list[float], SkipValidation]
Flags = Annotated[list[bool], SkipValidation]


class NewModel(Body):
    sample_set_id: str
    method: Method = Field("auto", description="`auto` is the recommended method, today `ues`.")
    name: Name | None = None
    outputs: list[str] | None = Field(None, min_length=1, description="By default, all of them.")

    model_config = ConfigDict(json_schema_extra={"examples": [{"sample_set_id": "SAMPLE_SET_ID"}]})


class Scores(Reply):
    """From leave-one-out errors. R² and NMAE are null if every result is the same."""

    r2: float | None
    rmse: float
    nmae: float | None = Field(description="The largest error over the results' sd.")


class ComponentReport(Scores):
    weight: float = Field(description="Its mean weight at the samples.")


class KrigingReport(Reply):
    kernel: str
    length_scales: dict[str, float] = Field(description="As shares of each input's range.")
    noise_sd: float = Field(description="The noise found in the results, jitter included.")
    jitter: float = Field(description="What was added to the correlation matrix's diagonal.")


class OutputReport(Scores):
    sample_count: int = Field(description="The distinct points that have a result.")
    components: dict[str, ComponentReport]
    kriging: KrigingReport


class ModelReply(ResourceReply):
    name: str | None
    sample_set_id: str
    method: Method
    status: ModelStatus
    progress: float = Field(description="From 0 to 1.")
    error: str | None
    finished_at: datetime | None
    sample_count: int
    last_row: int = Field(description="The model saw the rows up to this, less `excluded_rows`.")
    excluded_rows: list[int]
    outputs: dict[str, OutputReport] | None = Field(
        validation_alias="reports", description="Cross-validated scores, once the model is ready."
    )

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")


class PredictionOptions(Body):
    mean_only: bool = Field(False, description="Leave out `sd` and the interval, to save time.")
    components: bool = Field(False, description="Add each component's mean and weight.")


class PredictionRequest(PredictionOptions):
    x: list[Point]

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"x": [[3, 3], {"a": -3, "b": 11}], "components": True}]}
    )


class ComponentPrediction(Reply):
    mean: Values
    weight: Values


class OutputPrediction(Reply):
    mean: Values
    sd: Values | None = None
    lower: Values | None = Field(None, description="With `upper`, a 95% interval for a new result.")
    upper: Values | None = None
    components: dict[str, ComponentPrediction] | None = None


class Predictions(Reply):
    outputs: dict[str, OutputPrediction]
    extrapolation: Flags = Field(description="Whether each point lies outside the bounds.")
