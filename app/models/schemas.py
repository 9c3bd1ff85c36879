from datetime import datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import ConfigDict, Field, SkipValidation, model_validator

from limen_app.sample_sets.columns import InputColumn
from limen_app.schemas import Body, Name, Point, Reply, ResourceReply, UniqueName

Blend = Literal["auto", "ues", "eg", "sp", "optimized"]
Single = Literal["kriging", "rbf", "prs", "svr"]
Method = Literal[Blend, Single]
Component = Literal[
    Single,
    "sparse_polynomial",
    "kriging_flexible",
    "kriging_additive",
    "kriging_warped",
    "kriging_product",
    "kriging_smooth",
    "kriging_rough",
    "kriging_quadratic",
    "kriging_separable",
    "kriging_asinh",
    "kriging_log",
    "kriging_ridge",
]
Verdict = Literal["good", "rough", "poor", "unverified"]
ModelStatus = Literal["queued", "running", "ready", "failed", "cancelled"]
UNFINISHED = ("queued", "running")
# These come straight from NumPy, and may be millions long.
Values = Annotated[list[float], SkipValidation]
Flags = Annotated[list[bool], SkipValidation]


class NewModel(Body):
    sample_set_id: str
    method: Method = Field("auto", description="`auto` is the most accurate.")
    components: list[Component] | None = Field(
        None,
        min_length=1,
        fail_fast=True,
        description="What an ensemble blends, in place of its usual members.",
    )
    name: Name | None = None
    unique_name: UniqueName = False
    outputs: list[str] | None = Field(
        None, min_length=1, fail_fast=True, description="By default, all of them."
    )

    model_config = ConfigDict(json_schema_extra={"examples": [{"sample_set_id": "SAMPLE_SET_ID"}]})

    @model_validator(mode="after")
    def _only_blends_have_components(self) -> Self:
        if self.components and self.method not in get_args(Blend):
            blends = ", ".join(get_args(Blend))
            raise ValueError(f"{self.method} is one surrogate; only {blends} take components")
        return self


class ModelChange(Body):
    name: Name

    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "coarse-mesh"}]})


class Scores(Reply):
    """R² and NMAE are null if every result is the same."""

    r2: float | None
    rmse: float
    nmae: float | None = Field(description="The largest error over the results' sd.")


class ComponentReport(Scores):
    weight: float = Field(description="Its mean weight at the samples; 0 if `auto` dropped it.")


class KrigingReport(Reply):
    """The Kriging that guides the intervals."""

    kernel: str
    length_scales: dict[str, float] = Field(description="As shares of each input's range.")
    noise_sd: float = Field(description="The results' noise, declared or found, with the jitter.")
    jitter: float = Field(description="What was added to the correlation matrix's diagonal.")


class OutputReport(Scores):
    """The scores come from leave-one-out errors, multiplied by `optimism`."""

    verdict: Verdict
    summary: str = Field(description="The verdict in words.")
    optimism: float = Field(description="Allows for tuning on all samples, and for gaps.")
    outlier_rows: list[int] = Field(description="Rows that the other results do not explain.")
    placeholder_rows: list[int] = Field([], description="Rows that the model left out as such.")
    scale: Literal["linear", "log", "asinh"] = Field(
        "linear", description="On which the output is modelled, and `r2` and `nmae` are measured."
    )
    sample_count: int = Field(description="The distinct points that have a result.")
    level_counts: dict[str, int] = Field({}, description="The same for each modelled fidelity.")
    components: dict[str, ComponentReport]
    kriging: KrigingReport


class ModelReply(ResourceReply):
    name: str | None
    sample_set_id: str
    method: Method
    components: list[Component] | None = Field(description="As requested.")
    status: ModelStatus
    progress: float = Field(description="From 0 to 1.")
    error: str | None
    finished_at: datetime | None
    sample_count: int
    last_row: int = Field(description="The model saw the rows up to this, less `excluded_rows`.")
    excluded_rows: list[int]
    inputs: list[InputColumn] = Field(description="With the bounds that the set had then.")
    allowed: list[str]
    noticed: list[str] = Field(
        description="Linear relations that the rows obey. A point off one is an extrapolation."
    )
    outputs: dict[str, OutputReport] | None = Field(
        validation_alias="reports", description="Cross-validated scores, once the model is ready."
    )

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED


class PredictionOptions(Body):
    mean_only: bool = Field(False, description="Leave out `sd` and the interval, to save time.")
    components: bool = Field(False, description="Add each component's mean and weight.")


class PredictionRequest(PredictionOptions):
    x: list[Point]

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"x": [[3, 3], {"a": -3, "b": 11}], "components": True}]}
    )

    @property
    def options(self) -> PredictionOptions:
        """Without the points, so that their memory can be freed."""
        return PredictionOptions(mean_only=self.mean_only, components=self.components)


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


class OutputResiduals(Reply):
    """One entry for each row that has a result."""

    row: Annotated[list[int], SkipValidation]
    observed: Values
    predicted: Values = Field(description="Without the rows at the same point.")
    residual: Values = Field(description="`observed` less `predicted`.")
    sd: Values = Field(description="The size that the model expects of the residual.")
    outlier: Flags


class Residuals(Reply):
    outputs: dict[str, OutputResiduals]


class InputIndices(Reply):
    first_order: float = Field(description="The share of the variance due to the input alone.")
    total: float = Field(description="That share, plus its interactions with other inputs.")


class Sensitivity(Reply):
    outputs: dict[str, dict[str, InputIndices]] = Field(description="By output, then by input.")
    tied: list[list[str]] = Field(
        [],
        description="Groups of inputs that constraints or relations keep from varying alone. "
        "Their `first_order` indices overlap, and their `total` is the whole group's.",
    )


class HeldOutScores(Scores):
    coverage: float = Field(description="The share of the results inside their 95% intervals.")
    sample_count: int
    extrapolation_count: int = Field(description="Of these, the rows outside the model's bounds.")


class Validation(Reply):
    sample_set_id: str
    outputs: dict[str, HeldOutScores]
