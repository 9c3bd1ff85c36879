from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse

from limen_app.explanations.routes import unanalysed
from limen_app.http import routing
from limen_app.http.offloading import Offload
from limen_app.http.parameters import Db, ReadyModelId, Room, StudyId, Wait
from limen_app.offload.pool import Lane
from limen_app.reports import service
from limen_app.storage.paging import Window
from limen_app.studies import routes as studies

router = routing.router("Explanations")

_HTML = "text/html"
_Output = Annotated[str | None, Query(description="To report in full. By default, the worst six.")]


@router.get(
    "/studies/{study_id}/report.html",
    response_class=HTMLResponse,
    responses={202: {"description": "Not analysed yet. Poll the `Location`."}},
)
async def report_study(
    request: Request, database: Db, room: Room, offload: Offload, study_id: StudyId, wait: Wait = 30
) -> Response:
    """One file for a reviewer, which needs no service and never changes."""
    if pending := await unanalysed(request, study_id, wait):
        return pending
    # The plot of the history shows the steps that are ready by then.
    await studies.read_history(database, room, study_id, Response(), Window(), wait)
    return await offload.whole(Lane.BULK, _HTML, service.study_report, database, study_id)


@router.get("/models/{model_id}/report.html", response_class=HTMLResponse)
async def report_model(
    database: Db, offload: Offload, model_id: ReadyModelId, output: _Output = None
) -> Response:
    """One file for a reviewer, which needs no service and never changes."""
    return await offload.whole(Lane.BULK, _HTML, service.model_report, database, model_id, output)
