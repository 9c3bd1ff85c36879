"""The pages and Swagger UI, from files that ship with the service.

The shell at the root is open and holds no data. It fetches fragments with the browser's token.
"""

from importlib.resources import files
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from limen_app.explanations.routes import unanalysed
from limen_app.explanations.schemas import DistributionQuery
from limen_app.http import routing
from limen_app.http.bodies import Content
from limen_app.http.offloading import Offload, lane_for
from limen_app.http.parameters import Db, ReadyModelId, Room, SampleSetId, StudyId
from limen_app.offload.pool import Lane
from limen_app.sample_sets.schemas import FileOptions
from limen_app.studies.estimate_schemas import StudyPredictionRequest as Points
from limen_app.studies.routes import estimate
from limen_app.web import findings, forms, pages, predictions
from limen_app.web.place import Place

router = routing.router("Pages")

_Place = Annotated[Place, Query()]
_Options = Annotated[FileOptions, Query()]
_HTML, _TEXT = "text/html", "text/plain"
# Should a name ever get into a page as markup, it still could run nothing and send nothing.
_POLICY = (
    "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)


@router.get("/page")
async def render_page(database: Db, offload: Offload, request: Request, place: _Place) -> Response:
    can_edit = request.auth.role == "owner"
    return await offload.whole(Lane.PAGES, _HTML, pages.page, database, place, can_edit)


@router.get("/forms/{name}")
async def render_form(database: Db, offload: Offload, name: pages.Form, place: _Place) -> Response:
    return await offload.whole(Lane.PAGES, _HTML, pages.part, database, "forms", name, place)


@router.get("/figures/{name}")
async def render_figure(
    database: Db, offload: Offload, name: pages.Figure, place: _Place
) -> Response:
    return await offload.whole(Lane.PLOTS, _HTML, pages.part, database, "figures", name, place)


@router.get("/studies/{study_id}/{name}")
async def render_finding(
    database: Db,
    offload: Offload,
    request: Request,
    study_id: StudyId,
    name: findings.OfStudy,
    query: Annotated[findings.Wanted, Query()],
) -> Response:
    arguments = findings.OF_STUDY[name], database, study_id, query
    pending = await unanalysed(request, study_id, query.wait)
    return pending or await offload.whole(Lane.BULK, _HTML, *arguments)


@router.get("/models/{model_id}/distribution")
async def render_distribution(
    database: Db,
    offload: Offload,
    model_id: ReadyModelId,
    query: Annotated[DistributionQuery, Query()],
) -> Response:
    return await offload.whole(Lane.BULK, _HTML, findings.distribution, database, model_id, query)


@router.post("/sample-sets/{sample_set_id}/points")
async def read_points(
    database: Db, offload: Offload, sample_set_id: SampleSetId, content: Content
) -> Response:
    return await offload.json(lane_for(content), forms.points, database, sample_set_id, content)


@router.post("/preview")
async def render_preview(
    database: Db, offload: Offload, content: Content, dropped: Annotated[forms.DroppedFile, Query()]
) -> Response:
    return await offload.whole(Lane.WRITES, _HTML, forms.preview, database, content, dropped)


@router.post("/models/{model_id}/prediction")
async def render_prediction(
    database: Db, offload: Offload, model_id: ReadyModelId, body: Points
) -> Response:
    return await offload.whole(Lane.POINTS, _HTML, predictions.of_model, database, model_id, body.x)


@router.post("/studies/{study_id}/prediction")
async def render_verdict(
    database: Db, room: Room, offload: Offload, study_id: StudyId, body: Points
) -> Response:
    if isinstance(pending := await estimate(database, room, study_id), Response):
        return pending
    return await offload.whole(Lane.POINTS, _HTML, predictions.of_study, database, study_id, body.x)


@router.post("/models/{model_id}/remarks")
async def remark_on_a_model_s_points(
    database: Db, offload: Offload, model_id: ReadyModelId, content: Content, options: _Options
) -> Response:
    arguments = database, model_id, content, options
    return await offload.whole(lane_for(content), _TEXT, predictions.model_remarks, *arguments)


@router.post("/studies/{study_id}/remarks")
async def remark_on_a_study_s_points(
    database: Db, offload: Offload, study_id: StudyId, content: Content, options: _Options
) -> Response:
    arguments = database, study_id, content, options
    return await offload.whole(lane_for(content), _TEXT, predictions.study_remarks, *arguments)


class _Assets(StaticFiles):
    """Checked at each visit, so that after an upgrade no old script meets a new page."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def install(app: FastAPI) -> None:
    shell, docs = (
        files("limen_app.web").joinpath(name).read_bytes() for name in ("shell.html", "docs.html")
    )
    app.add_route("/", lambda _: HTMLResponse(shell, headers={"Content-Security-Policy": _POLICY}))
    app.add_route("/docs", lambda _: HTMLResponse(docs))
    app.include_router(router, prefix="/fragments", include_in_schema=False)
    app.mount("/assets/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/assets", _Assets(packages=[("limen_app.web", "assets")]))
