"""What a study has learnt."""

from typing import Literal

from pydantic import ConfigDict, Field

from limen_app.models.schemas import Flags, Values
from limen_app.schemas import Body, Coordinates, Point, Reply
from limen_app.storage.paging import Page
from limen_app.studies.scope_schemas import EditReply


class VorobevSet(Reply):
    """The points whose probability is at least `level`. Its measure is the expected one."""

    level: float
    measure: float
    deviation: float = Field(description="The expected measure of what it gets wrong.")


class ConservativeSet(Reply):
    """The points whose probability is above `level`. All are inside, with that `confidence`."""

    confidence: float
    level: float
    measure: float


class EventProbability(Reply):
    """Over the uncertain inputs, at one design."""

    mean: float = Field(description="The best estimate, which is the posterior's median.")
    lower: float = Field(description="With `upper`, a 95% credible interval.")
    upper: float


class BestPoint(Reply):
    """A run or, in a robust study, a design. A design has no row and no results of its own."""

    row: int | None = None
    x: Coordinates
    y: float | None = None
    mean: float = Field(description="The model's value there, which differs from a noisy `y`.")
    outputs: dict[str, float] = Field({}, description="All of that run's results.")
    probability: float | None = Field(None, description="That it meets the conditions, if any.")
    sd: float | None = Field(None, description="Of a design's `mean`, over the uncertain inputs.")
    event_probability: EventProbability | None = Field(None, description="Of a design.")


class ModelError(Reply):
    """That the model which training on the same rows gives expects, over the study's measure."""

    rmse: float
    relative_error: float | None = Field(
        description="Over the output's standard deviation. Null if every result is the same."
    )


class EstimateReply(Reply):
    """An optimum has `best`, a study of accuracy has `accuracy`, and a threshold has the rest."""

    sample_count: int
    last_row: int = Field(description="It reflects the set's rows up to this one.")
    stale_reason: str | None = Field(
        None, description="Why this is an earlier answer, which misses the set's latest changes."
    )
    probability: float | None = Field(
        None, description="The set's measure. In a robust study, its share of the designs."
    )
    meaning: str | None = Field(None, description="What that is, where it could be mistaken.")
    lower: float | None = Field(None, description="With `upper`, a 95% credible interval.")
    upper: float | None = None
    reliability_index: float | None = Field(None, description="−Φ⁻¹(probability).")
    unknown: float | None = Field(None, description="The measure of where the simulator crashes.")
    unknown_lower: float | None = Field(None, description="With `unknown_upper`, its interval.")
    unknown_upper: float | None = None
    extrapolated: float | None = Field(
        None, description="The measure of what lies beyond the runs, where only the model speaks."
    )
    cut_off: float | None = Field(
        None, description="The probability past the bounds, which the interval puts on either side."
    )
    unreached: float | None = Field(
        None, description="In a robust study, the probability of a tail that no run has tried yet."
    )
    notes: list[str] = Field([], description="What limits the answer, such as that.")
    changed: list[str] = Field([], description="In a history, the fields that were changed here.")
    vorobev: VorobevSet | None = None
    conservative: ConservativeSet | None = None
    accuracy: dict[str, ModelError] | None = Field(None, description="By output.")
    best: BestPoint | None = Field(None, description="Meets the conditions. Null if no run does.")
    nearest: BestPoint | None = Field(None, description="Then, the run that misses them by least.")
    reason: str | None = Field(None, description="Why there is no `best`.")
    feasible_count: int | None = Field(None, description="How many runs meet the conditions.")


class HistoryReply(Page[EstimateReply]):
    changes: list[EditReply] = Field(description="To the question, in order.")
    missing: int = Field(description="Steps that a worker has yet to fill in.")


class Pending(Reply):
    status: Literal["queued"] = "queued"
    revision: int = Field(description="The state of the study's results that is being analysed.")


class StudyPredictionRequest(Body):
    x: list[Point] = Field(description="In a robust study, the design inputs alone.")

    model_config = ConfigDict(json_schema_extra={"examples": [{"x": [[3, 2], [-4, 2]]}]})


class OutputBelief(Reply):
    mean: Values = Field(description="Of a warped output, each model gives its median.")
    sd: Values


class EventProbabilities(Reply):
    """Over the uncertain inputs, at each design."""

    mean: Values = Field(description="The best estimate, which is the posterior's median.")
    lower: Values = Field(description="With `upper`, a 95% credible interval.")
    upper: Values


class StudyPredictions(OutputBelief):
    """`mean` and `sd` are those of the first condition's output.

    In a robust study the points are designs, and an output is its mean over the uncertain inputs.
    """

    inside: Flags | None = Field(None, description="Whether `probability` is at least one half.")
    probability: Values | None = Field(None, description="Of being inside the set.")
    vorobev: Flags | None = Field(None, description="Whether in the Vorob'ev expectation.")
    conservative: Flags | None = Field(None, description="Whether in the conservative set.")
    crash_probability: Values | None = None
    event_probability: EventProbabilities | None = Field(None, description="In a robust study.")
    outputs: dict[str, OutputBelief]
    extrapolation: Flags
    stale_reason: str | None = Field(None, description="As in the estimate.")
