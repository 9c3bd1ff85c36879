"""What a study's posterior says of any points. It needs no database."""

from typing import Any

from limen_app import limits
from limen_app.errors import TooLargeError
from limen_app.models.predictions import Columns, in_blocks
from limen_app.sample_sets import points
from limen_app.studies.estimate_schemas import EstimateReply, StudyPredictions
from limen_app.studies.question import Question
from limen_core.arrays import Array
from limen_core.goals.robust.goal import RobustGoal
from limen_core.posterior.study import Posterior


def at(
    requested: list[Any] | Array, question: Question, posterior: Posterior, found: EstimateReply
) -> StudyPredictions:
    goal, space, estimate = question.to_goal(), question.to_subject(), found.model_dump()
    x, beyond = points.to_predict(requested, space, len(posterior.outputs))

    def named(moments: list[tuple[Array, Array]]) -> Columns:
        each = zip(goal.outputs, moments, strict=True)
        return {"outputs": {question.output_names[j]: {"mean": m, "sd": sd} for j, (m, sd) in each}}

    def columns(unit: Array) -> Columns:
        moments = [output.predict(unit) for output in posterior.outputs]
        return named(moments) | goal.classify(posterior, estimate, unit)

    # The columns stay arrays, which take a quarter of the memory of lists.
    if not isinstance(goal, RobustGoal):
        predicted = in_blocks(columns, x, space)
    elif len(x) > limits.DESIGNS_PER_REQUEST:
        raise TooLargeError(f"A request may have at most {limits.DESIGNS_PER_REQUEST:,} designs.")
    else:
        predicted = named(goal.means(posterior, x)) | goal.assess(posterior, estimate, x)
    first = predicted["outputs"][question.comparisons[0]["output"]]
    return StudyPredictions(
        **predicted | first | {"extrapolation": beyond}, stale_reason=found.stale_reason
    )
