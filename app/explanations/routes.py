from typing import Annotated, Any

from fastapi import Query, Request, Response

from limen_app.explanations import service
from limen_app.explanations.schemas import (
    DistributionPlot,
    DistributionQuery,
    Explanation,
    ExplanationPlot,
    ExplanationQuery,
    OperatingWindow,
    OutputDistribution,
    WindowQuery,
)
from limen_app.http import routing
from limen_app.http.offloading import Offload
from limen_app.http.parameters import Db, ReadyModelId, StudyId, unfinished
from limen_app.offload.pool import Lane
from limen_app.plots.routes import IMAGE, MEDIA_TYPES
from limen_app.plots.schemas import Format
from limen_app.studies import routes as studies
from limen_app.studies.estimate_schemas import Pending

router = routing.router("Explanations")

_Explanation = Annotated[ExplanationQuery, Query()]
_Window = Annotated[WindowQuery, Query()]
_Distribution = Annotated[DistributionQuery, Query()]
_IMAGE_OR_PENDING = IMAGE | {"responses": IMAGE["responses"] | unfinished(Pending)}


async def unanalysed(request: Request, study_id: str, wait: float) -> Response | None:
    """Waits until every result so far is analysed. If it is not, the 202 says to ask again."""
    shared = request.app.state
    state = await studies.estimate(shared.database, shared.waiting_room, study_id, wait)
    if not isinstance(state, Response):
        return None
    path, query = request.url.path, request.url.remove_query_params("wait").query
    state.headers["Location"] = path[path.rindex("/v1/studies/") :] + f"?{query}" * bool(query)
    return state


@router.get(
    "/studies/{study_id}/explanation",
    response_model=Explanation,
    responses=unfinished(Pending),
    summary="Say where and why the event happens",
)
async def explain_study(
    database: Db, offload: Offload, study_id: StudyId, query: _Explanation, request: Request
) -> Response:
    """From the study's model, with no further runs."""
    pending = await unanalysed(request, study_id, query.wait)
    return pending or await offload.json(Lane.BULK, service.explain, database, study_id, query)


@router.get("/studies/{study_id}/explanation/{plot}.{format}", **_IMAGE_OR_PENDING)
async def plot_explanation(
    database: Db,
    offload: Offload,
    study_id: StudyId,
    plot: ExplanationPlot,
    format: Format,
    query: _Explanation,
    request: Request,
) -> Response:
    pending = await unanalysed(request, study_id, query.wait)
    return pending or await _draw(offload, format, database, study_id, query, plot)


@router.get(
    "/studies/{study_id}/window",
    response_model=OperatingWindow,
    responses=unfinished(Pending),
    summary="Find the widest ranges that are wholly in the set",
)
async def find_window(
    database: Db, offload: Offload, study_id: StudyId, query: _Window, request: Request
) -> Response:
    """The box of the largest volume in the conservative set that holds any nominal values."""
    pending = await unanalysed(request, study_id, query.wait)
    return pending or await offload.json(Lane.BULK, service.window, database, study_id, query)


@router.get("/studies/{study_id}/window.{format}", **_IMAGE_OR_PENDING)
async def plot_window(
    database: Db,
    offload: Offload,
    study_id: StudyId,
    format: Format,
    query: _Window,
    request: Request,
) -> Response:
    pending = await unanalysed(request, study_id, query.wait)
    return pending or await _draw(offload, format, database, study_id, query, "window")


@router.get(
    "/models/{model_id}/distribution",
    response_model=OutputDistribution,
    summary="An output's distribution and Shapley effects, under input laws",
)
async def read_distribution(
    database: Db, offload: Offload, model_id: ReadyModelId, query: _Distribution
) -> Response:
    return await offload.json(Lane.BULK, service.distribution, database, model_id, query)


@router.get("/models/{model_id}/distribution/{plot}.{format}", **IMAGE)
async def plot_distribution(
    database: Db,
    offload: Offload,
    model_id: ReadyModelId,
    plot: DistributionPlot,
    format: Format,
    query: _Distribution,
) -> Response:
    return await _draw(offload, format, database, model_id, query, plot)


async def _draw(offload: Offload, format: Format, *arguments: Any) -> Response:
    """With the analyses, which are most of the work, so that other plots do not wait for it."""
    return await offload.whole(Lane.BULK, MEDIA_TYPES[format], service.plot, *arguments, format)
