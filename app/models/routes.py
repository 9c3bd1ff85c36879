from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request, Response

from limen_app import documents
from limen_app.http import routing
from limen_app.http.bodies import BINARY, OCTETS, Content, documented, json_type
from limen_app.http.offloading import Offload, lane_for, offloader
from limen_app.http.parameters import (
    Db,
    Key,
    ModelId,
    ModelIdOrName,
    OptionalWait,
    Paging,
    ReadyModelId,
    Room,
    locate,
    ready_model_id,
    unfinished,
)
from limen_app.models import analyses, bursts, predictions, service
from limen_app.models.schemas import (
    ModelChange,
    ModelReply,
    NewModel,
    PredictionOptions,
    PredictionRequest,
    Predictions,
    Residuals,
    Sensitivity,
    Validation,
)
from limen_app.offload.pool import Lane
from limen_app.sample_sets.routes import with_its_rows
from limen_app.schemas import QueryPoint
from limen_app.storage.paging import Page

router = routing.router("Models")

_QueryPoints = Annotated[
    list[str],
    Query(
        description="A point's values in declared order, with commas between. Repeat for more.",
        openapi_examples={"Two points": {"value": ["3,3", "-3,11"]}},
    ),
]
_Output = Annotated[str | None, Query(description="By default, all of them.")]
_TestSet = Annotated[
    str,
    Query(
        description="A sample set with the same inputs.",
        openapi_examples={"The one made last on this page": {"value": "SAMPLE_SET_ID"}},
    ),
]


_NPY = {OCTETS: BINARY}


@router.post(
    "/models", status_code=201, responses=unfinished(ModelReply), summary="3. Train a model"
)
async def create_model(
    database: Db,
    room: Room,
    offload: Offload,
    key: Key,
    body: NewModel,
    response: Response,
    wait: OptionalWait = None,
) -> ModelReply:
    """The model sees the set's rows as they are now, and never changes."""
    model_id = await with_its_rows(offload, service.create, database, body, key)
    return await read_model(database, room, model_id, response, wait or 0)


@router.get(
    "/models/{model_id}/predictions",
    response_model=Predictions,
    summary="4. Predict at a few points",
)
async def predict_from_query(
    request: Request,
    model_id: ModelIdOrName,
    x: _QueryPoints,
    mean_only: bool = False,
    components: bool = False,
) -> Response:
    options = PredictionOptions(mean_only=mean_only, components=components)
    return await _predict(request, model_id, list(map(QueryPoint, x)), options)


@router.post(
    "/models/{model_id}/predictions",
    response_model=Predictions,
    openapi_extra=documented(json_type(PredictionRequest)),
    summary="5. Predict at many points",
)
async def predict_from_body(request: Request, model_id: ModelId, content: Content) -> Response:
    if not content.small:
        return await _in_a_child(request, Lane.BULK, predictions.predict_json, model_id, content)
    body = documents.read(content.read(), PredictionRequest)
    return await _predict(request, model_id, body.x, body.options)


async def _predict(
    request: Request, model_id: str, x: list[Any], options: PredictionOptions
) -> Response:
    if len(x) > bursts.FEW_POINTS:
        return await _in_a_child(request, Lane.POINTS, predictions.predict, model_id, x, options)
    # Each dependency would cost a one-point prediction a twentieth of its rate.
    state = request.app.state
    reply = await bursts.predict(state.database, state.pool, model_id, x, options)
    return Response(reply, media_type=documents.JSON)


async def _in_a_child(
    request: Request,
    lane: Lane,
    predict: Callable[..., Iterator[bytes]],
    model_id: str,
    *arguments: Any,
) -> Response:
    offload, ready = await offloader(request), await ready_model_id(request, model_id)
    database = request.app.state.database
    return await offload.stream(lane, documents.JSON, predict, database, ready, *arguments)


@router.post(
    "/models/{model_id}/predictions.npy",
    response_class=Response,
    responses={200: {"content": _NPY}},
    openapi_extra=documented(_NPY),
    summary="Predict at a NumPy array of points",
)
async def predict_from_array(
    database: Db,
    offload: Offload,
    model_id: ReadyModelId,
    content: Content,
    mean_only: bool = False,
) -> Response:
    """The body is a matrix with a row for each point. The reply is a record array with the fields
    `mean`, `sd`, `lower` and `upper`, which have a column for each output, and `extrapolation`.
    """
    arguments = database, model_id, content, mean_only
    return await offload.stream(lane_for(content), OCTETS, predictions.predict_array, *arguments)


@router.get("/models", response_model=Page[ModelReply])
async def list_models(database: Db, offload: Offload, window: Paging) -> Response:
    return await offload.json(Lane.PAGES, service.list_all, database, window)


@router.get("/models/{model_id}", responses=unfinished(ModelReply))
async def read_model(
    database: Db,
    room: Room,
    model_id: ModelId,
    response: Response,
    wait: OptionalWait = None,
) -> ModelReply:
    """Without `wait`, the reply is 200 whatever the model's status."""
    read = partial(service.read, database, model_id)
    model = await room.until(model_id, read, lambda model: model.finished, wait or 0)
    locate(response, f"/v1/models/{model.id}", model.finished or wait is None)
    return model


@router.get(
    "/models/{model_id}/residuals",
    response_model=Residuals,
    summary="Leave-one-out residuals and outliers",
)
async def read_residuals(
    database: Db, offload: Offload, model_id: ReadyModelId, output: _Output = None
) -> Response:
    return await offload.json(Lane.BULK, analyses.residuals, database, model_id, output)


@router.get(
    "/models/{model_id}/sensitivity",
    response_model=Sensitivity,
    summary="Sobol sensitivity indices",
)
async def read_sensitivity(
    database: Db, offload: Offload, model_id: ReadyModelId, output: _Output = None
) -> Response:
    """Inputs follow their distributions, or are uniform on their own scale."""
    return await offload.json(Lane.BULK, analyses.sensitivity, database, model_id, output)


@router.get(
    "/models/{model_id}/scores",
    response_model=Validation,
    summary="Score a model against a sample set",
)
async def score_model(
    database: Db, offload: Offload, model_id: ReadyModelId, sample_set_id: _TestSet
) -> Response:
    return await offload.json(Lane.BULK, analyses.validate, database, model_id, sample_set_id)


@router.patch("/models/{model_id}", summary="Rename a model")
def change_model(database: Db, model_id: ModelId, body: ModelChange) -> ModelReply:
    return service.change(database, model_id, body)


@router.post("/models/{model_id}/cancel", summary="Stop training a model")
def cancel_model(database: Db, model_id: ModelId) -> ModelReply:
    return service.cancel(database, model_id)


@router.delete("/models/{model_id}", status_code=204)
def delete_model(database: Db, model_id: ModelId) -> None:
    service.delete(database, model_id)
