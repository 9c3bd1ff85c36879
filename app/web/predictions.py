"""A model's or a study's word on one typed point, and on a file of them."""

from typing import Any

from limen import answers
from limen.wording import counted
from limen_app.errors import InvalidError
from limen_app.exports.service import read_points
from limen_app.models import predictions
from limen_app.models import service as models
from limen_app.models.schemas import PredictionOptions
from limen_app.sample_sets import points
from limen_app.sample_sets.schemas import FileOptions
from limen_app.storage.database import Database
from limen_app.studies import analyses
from limen_app.studies import service as studies
from limen_app.web.model_page import worst_first
from limen_app.web.rendering import render
from limen_core.problem.space import Space


def of_model(database: Database, model_id: str, x: list[Any]) -> str:
    query = predictions.Query.of(database, model_id, _one(x), PredictionOptions())
    return render(
        "prediction",
        x=x[0],
        reports=worst_first(models.read(database, model_id)),
        outputs=dict(query.outputs()),
        extrapolation=query.extrapolation[0],
    )


def of_study(database: Database, study_id: str, x: list[Any]) -> str:
    study = studies.read(database, study_id)
    return render(
        "verdict",
        x=x[0],
        study=study,
        found=analyses.predict(database, study_id, _one(x)),
        requirement=answers.requirement(study.model_dump()),
        event=answers.event(study.model_dump()),
    )


def model_remarks(database: Database, model_id: str, content: bytes, options: FileOptions) -> str:
    """What a reader of the file of predictions might overlook."""
    model = models.read(database, model_id)
    doubts = [
        f"{name}: {r.summary}" for name, r in worst_first(model).items() if r.verdict == "poor"
    ]
    space = models.space_of(database, model_id)
    return " ".join([_reach(content, space, options), *doubts])


def study_remarks(database: Database, study_id: str, content: bytes, options: FileOptions) -> str:
    return _reach(content, studies.space_of(database, study_id), options)


def _reach(content: bytes, space: Space, options: FileOptions) -> str:
    _, x = read_points(content, space, options)
    outside = int(points.to_predict(x, space, 1)[1].sum())
    saved = f"Saved predictions at {counted(len(x), 'point')}."
    warning = f" {outside:,} of them lie outside the allowed region, and are extrapolations."
    return saved + warning * bool(outside)


def _one(x: list[Any]) -> list[Any]:
    if len(x) != 1 or not isinstance(x[0], dict):
        raise InvalidError("x: the page predicts at one point, given by name.")
    return x
