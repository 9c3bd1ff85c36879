from typing import Annotated

from fastapi import Query, Response
from starlette.concurrency import run_in_threadpool

from app.exports import service
from app.http import routing
from app.http.parameters import FILE_BODY, Db, File, ModelId, Room, SampleSetId, StudyId
from app.sample_sets.schemas import FileOptions
from app.studies.routes import estimate

router = routing.router("Files")

_Options = Annotated[FileOptions, Query()]


class Csv(Response):
    media_type = "text/csv"


@router.get("/sample-sets/{sample_set_id}/samples.csv", response_class=Csv)
def export_samples(database: Db, sample_set_id: SampleSetId) -> bytes:
    """Every row that is not excluded, at full precision."""
    return service.samples(database, sample_set_id)


@router.get("/studies/{study_id}/trials.csv", response_class=Csv)
def export_trials(database: Db, study_id: StudyId) -> bytes:
    return service.study_trials(database, study_id)


@router.post("/models/{model_id}/predictions.csv", response_class=Csv, openapi_extra=FILE_BODY)
def predict_for_a_file(database: Db, model_id: ModelId, content: File, options: _Options) -> bytes:
    """The file's table, with each output's mean, sd and 95% interval added."""
    return service.model_predictions(database, model_id, content, options)


@router.post("/studies/{study_id}/predictions.csv", response_class=Csv, openapi_extra=FILE_BODY)
async def classify_a_file(
    database: Db, room: Room, study_id: StudyId, content: File, options: _Options
) -> Response:
    """After a 202, poll the `Location` until it answers 200, then send the file again."""
    state = await estimate(database, room, study_id)
    if isinstance(state, Response):
        return state
    return Csv(
        await run_in_threadpool(service.study_predictions, database, study_id, content, options)
    )
