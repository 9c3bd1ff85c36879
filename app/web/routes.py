"""The pages and Swagger UI, from files that ship with the service.

The shell at the root is open and holds no data. It fetches fragments with the browser's token.
"""

from importlib.resources import files
from typing import Annotated

from fastapi import FastAPI, Query, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from app.http import routing
from app.http.bodies import Content
from app.http.offloading import Offload
from app.http.parameters import Db, ReadyModelId
from app.models.schemas import PredictionRequest
from app.offload.pool import Lane
from app.web import pages

router = routing.router("Pages")

_HTML = "text/html"
# Should a name ever get into a page as markup, it still could run nothing and send nothing.
_POLICY = (
    "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)


@router.get("/page")
async def render_page(
    database: Db, offload: Offload, place: Annotated[pages.Place, Query()]
) -> Response:
    return await offload.whole(Lane.PAGES, _HTML, pages.page, database, place)


@router.post("/preview")
async def render_preview(database: Db, offload: Offload, content: Content, file: str) -> Response:
    return await offload.whole(Lane.WRITES, _HTML, pages.preview, database, content, file)


@router.post("/models/{model_id}/prediction")
async def render_prediction(
    database: Db, offload: Offload, model_id: ReadyModelId, body: PredictionRequest
) -> Response:
    return await offload.whole(Lane.POINTS, _HTML, pages.prediction, database, model_id, body)


def install(app: FastAPI) -> None:
    shell, docs = (
        files("app.web").joinpath(name).read_bytes() for name in ("shell.html", "docs.html")
    )
    app.add_route("/", lambda _: HTMLResponse(shell, headers={"Content-Security-Policy": _POLICY}))
    app.add_route("/docs", lambda _: HTMLResponse(docs))
    app.include_router(router, prefix="/fragments", include_in_schema=False)
    app.mount("/assets/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/assets", StaticFiles(packages=[("app.web", "assets")]))
