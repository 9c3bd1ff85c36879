"""Why a study's event happens, its operating window, and a model's output under laws."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, TypeAdapter, WithJsonSchema

from limen_app import limits
from limen_app.models.schemas import Verdict
from limen_app.plots.schemas import Width
from limen_app.sample_sets.columns import Law
from limen_app.schemas import Coordinates, Number, Reply
from limen_app.studies.schemas import Correlation

SetSide = Literal["inside", "outside"]
ExplanationPlot = Literal["regions", "conditions", "importance", "laws"]
DistributionPlot = Literal["histogram", "shapley"]


def _json(kind: Any) -> tuple[PlainValidator, WithJsonSchema]:
    """A value that a query gives as JSON text."""
    adapter = TypeAdapter(kind | None)

    def read(given: Any) -> Any:
        return (adapter.validate_json if isinstance(given, str) else adapter.validate_python)(given)

    return PlainValidator(read), WithJsonSchema({"type": "string"})


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    width: Width = None


class _StudyQuery(_Query):
    wait: float = Field(30, ge=0, le=limits.WAIT_SECONDS, description="For the latest results.")


class ExplanationQuery(_StudyQuery):
    side: SetSide | None = Field(
        None, description="The side of the study's set that is failure. By default, the rarer."
    )


class WindowQuery(_StudyQuery):
    side: SetSide = Field("inside", description="`outside` if the study's set is the failure.")
    at: list[str] = Field(
        [], max_length=limits.INPUTS, description="`NAME=VALUE`, a nominal value to include."
    )
    by_probability: bool = Field(
        False, description="Measure each range by its input's law, and not by its length."
    )


class DistributionQuery(_Query):
    output: str | None = Field(None, description="By default, the first.")
    distributions: Annotated[Any, *_json(dict[str, Law])] = Field(
        None, description="As a study's, in JSON. They replace the set's own."
    )
    correlation: Annotated[Any, *_json(Correlation)] = Field(
        None, description="As a study's, in JSON."
    )
    quantile: list[Annotated[Number, Field(ge=0.001, le=0.999, strict=False)]] = Field(
        [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99],
        max_length=100,
        description="Repeat for more. Further into a tail, use a study.",
    )


class Figure(Reply):
    """`lower` and `upper` bound a 95% credible interval."""

    value: float
    lower: float
    upper: float


class _OfStudy(Reply):
    side: SetSide
    event: str = Field(description="What holds on that side, in words.")
    last_row: int
    stale_reason: str | None


class FailureRegion(Reply):
    share: Figure = Field(description="Of the probability.")
    x: Coordinates = Field(description="Its most probable point, or design point.")
    x_lower: Coordinates = Field(description="With `x_upper`, a 95% interval for each coordinate.")
    x_upper: Coordinates
    reliability_index: Figure = Field(description="That point's distance, in standard deviations.")
    importance: dict[str, float] | None = Field(
        description="FORM's importance factors. Null at the medians, or with constraints."
    )
    runs: int = Field(description="The runs that failed in it. With none, it is only predicted.")


class ConditionShare(Reply):
    event: str = Field(description="The condition, or its opposite if `side` is `outside`.")
    output: str
    share: Figure = Field(description="Of the failures, those in which it holds.")


class LawEffect(Reply):
    """How the probability P moves with one input's law."""

    mean: float
    sd: float
    d_mean: Figure = Field(description="∂P/∂mean, at the same sd.")
    d_sd: Figure = Field(description="∂P/∂sd, at the same mean.")
    mean_elasticity: Figure = Field(
        description="The percent of P gained as the mean rises 1% of sd."
    )
    sd_elasticity: Figure = Field(description="The percent of P gained as the sd rises by 1%.")
    halved: Figure | None = Field(description="P at half the sd, for the 8 that matter most.")


class Explanation(_OfStudy):
    probability: Figure
    regions: list[FailureRegion] = Field(description="The largest first.")
    elsewhere: Figure = Field(
        description="The share in no region, where failure is only suspected."
    )
    conditions: list[ConditionShare]
    crashes: Figure = Field(description="The share in which the simulator crashes.")
    importance: dict[str, Figure] = Field(description="By input, the largest first. They sum to 1.")
    laws: dict[str, LawEffect] = Field(
        description="Not those that constraints tie, or that have no sd."
    )


class Range(Reply):
    """A categorical input has `categories`, and any other has `lower` and `upper`."""

    lower: float | int | None = None
    upper: float | int | None = None
    categories: list[str] | None = None
    nominal: float | int | str | None = None


class OperatingWindow(_OfStudy):
    confidence: float = Field(description="That `event` holds at every point of the ranges.")
    ranges: dict[str, Range]
    volume: float = Field(description="As a share of the box of the inputs' bounds.")
    probability: float | None = Field(description="That random inputs fall in it, if any are.")
    runs: int = Field(description="How many lie in it.")


class Quantile(Figure):
    level: float


class Histogram(Reply):
    """It leaves out up to a thousandth of the probability at each end."""

    edges: list[float]
    shares: list[Figure] = Field(description="The probability between each edge and the next.")


class OutputDistribution(Reply):
    """Of the response without its noise. Inputs with no law are uniform on their own scale."""

    output: str
    verdict: Verdict = Field(description="On the model, which limits all of this.")
    mean: Figure
    sd: Figure
    quantiles: list[Quantile]
    histogram: Histogram
    shapley: dict[str, Figure] | None = Field(
        description="Each input's share of the variance, the largest first. Null with constraints."
    )
    extrapolated: float = Field(description="The probability of a point outside the bounds.")
