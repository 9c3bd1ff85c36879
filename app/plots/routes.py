from typing import Annotated, Any

from fastapi import Query, Response

from limen_app.http import routing
from limen_app.http.bodies import BINARY, OCTETS
from limen_app.http.offloading import Offload
from limen_app.http.parameters import Db, ReadyModelId, Room, SampleSetId, StudyId
from limen_app.offload.pool import Lane
from limen_app.plots import service
from limen_app.plots.schemas import Format, ModelPlot, StudyPlot, View
from limen_app.storage.paging import Window
from limen_app.studies import routes as studies

router = routing.router("Plots")

_View = Annotated[View, Query()]
MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml"}
IMAGE: dict[str, Any] = {
    "response_class": Response,
    # Client generators know no image types, and take an image as plain bytes.
    "responses": {200: {"content": dict.fromkeys([*MEDIA_TYPES.values(), OCTETS], BINARY)}},
}


@router.get("/sample-sets/{sample_set_id}/plots/scatter.{format}", **IMAGE)
async def plot_sample_set(
    database: Db, offload: Offload, sample_set_id: SampleSetId, format: Format, view: _View
) -> Response:
    """An output against each input."""
    return await _draw(offload, database, "scatter", sample_set_id, view, format)


@router.get("/models/{model_id}/plots/{plot}.{format}", **IMAGE)
async def plot_model(
    database: Db,
    offload: Offload,
    model_id: ReadyModelId,
    plot: ModelPlot,
    format: Format,
    view: _View,
) -> Response:
    return await _draw(offload, database, plot, model_id, view, format)


@router.get("/studies/{study_id}/plots/{plot}.{format}", **IMAGE)
async def plot_study(
    database: Db,
    room: Room,
    offload: Offload,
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
    return await _draw(offload, database, plot, study_id, view, format)


async def _draw(
    offload: Offload, database: Db, plot: str, resource_id: str, view: View, format: Format
) -> Response:
    arguments = database, plot, resource_id, view, format
    return await offload.whole(Lane.PLOTS, MEDIA_TYPES[format], service.plot, *arguments)
