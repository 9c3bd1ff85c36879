from typing import Annotated

from fastapi import Query, Response

from limen_app.exports import service
from limen_app.http import routing
from limen_app.http.bodies import BINARY, OCTETS, Content, documented_file
from limen_app.http.offloading import Offload, lane_for
from limen_app.http.parameters import Db, ReadyModelId, Room, SampleSetId, StudyId
from limen_app.models import portable
from limen_app.offload.pool import Lane
from limen_app.sample_sets.schemas import FileOptions
from limen_app.studies.routes import estimate

router = routing.router("Files")

_Options = Annotated[FileOptions, Query()]
_CSV = "text/csv"
_FILE = documented_file()


class Csv(Response):
    """Tells the OpenAPI document a reply's type."""

    media_type = _CSV


@router.get("/sample-sets/{sample_set_id}/samples.csv", response_class=Csv)
async def export_samples(database: Db, offload: Offload, sample_set_id: SampleSetId) -> Response:
    """Every row that is not excluded, at full precision."""
    return await offload.stream(Lane.BULK, _CSV, service.samples, database, sample_set_id)


@router.get("/studies/{study_id}/trials.csv", response_class=Csv)
async def export_trials(database: Db, offload: Offload, study_id: StudyId) -> Response:
    return await offload.stream(Lane.BULK, _CSV, service.study_trials, database, study_id)


@router.get(
    "/models/{model_id}/model.limen",
    response_class=Response,
    responses={200: {"content": {OCTETS: BINARY}}},
)
async def export_model(database: Db, offload: Offload, model_id: ReadyModelId) -> Response:
    """One file, with which `limen.load_model` predicts and needs no service."""
    return await offload.whole(Lane.BULK, OCTETS, portable.export, database, model_id)


@router.post("/models/{model_id}/predictions.csv", response_class=Csv, openapi_extra=_FILE)
async def predict_for_a_file(
    database: Db, offload: Offload, model_id: ReadyModelId, content: Content, options: _Options
) -> Response:
    """The file's table, with each output's mean, sd and 95% interval added."""
    arguments = database, model_id, content, options
    return await offload.stream(lane_for(content), _CSV, service.model_predictions, *arguments)


@router.post("/studies/{study_id}/predictions.csv", response_class=Csv, openapi_extra=_FILE)
async def classify_a_file(
    database: Db,
    room: Room,
    offload: Offload,
    study_id: StudyId,
    content: Content,
    options: _Options,
) -> Response:
    """After a 202, poll the `Location` until it answers 200, then send the file again."""
    state = await estimate(database, room, study_id)
    if isinstance(state, Response):
        return state
    arguments = database, study_id, content, options
    return await offload.stream(lane_for(content), _CSV, service.study_predictions, *arguments)
