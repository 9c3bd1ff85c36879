from typing import Annotated, Any

from fastapi import Query, Response
from starlette.concurrency import run_in_threadpool

from app.http import routing
from app.http.parameters import Db, ModelId, Room, SampleSetId, StudyId
from app.plots import service
from app.plots.schemas import Format, ModelPlot, StudyPlot, View
from app.storage.paging import Window
from app.studies import routes as studies

router = routing.router("Plots")

_View = Annotated[View, Query()]
_TYPES = {"png": "image/png", "svg": "image/svg+xml"}
_IMAGE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {media_type: {} for media_type in _TYPES.values()}}},
}


@router.get("/sample-sets/{sample_set_id}/plots/scatter.{format}", **_IMAGE)
def plot_sample_set(
    database: Db, sample_set_id: SampleSetId, format: Format, view: _View
) -> Response:
    """An output against each input."""
    image = service.plot(database, "scatter", sample_set_id, view, format)
    return Response(image, media_type=_TYPES[format])


@router.get("/models/{model_id}/plots/{plot}.{format}", **_IMAGE)
def plot_model(
    database: Db, model_id: ModelId, plot: ModelPlot, format: Format, view: _View
) -> Response:
    return Response(service.plot(database, plot, model_id, view, format), media_type=_TYPES[format])


@router.get("/studies/{study_id}/plots/{plot}.{format}", **_IMAGE)
async def plot_study(
    database: Db,
    room: Room,
    study_id: StudyId,
    plot: StudyPlot,
    format: Format,
    view: _View,
) -> Response:
    """Waits for every result so far to be analysed. After a 202, ask again."""
    state = await studies.estimate(database, room, study_id)
    if isinstance(state, Response):
        return state
    if plot == "history":
        steps = await studies.read_history(database, room, study_id, Response(), Window())
        if steps.missing:
            return Response(status_code=202, headers={"Retry-After": "1"})
    image = await run_in_threadpool(service.plot, database, plot, study_id, view, format)
    return Response(image, media_type=_TYPES[format])
