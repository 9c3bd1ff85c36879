from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.http import routing
from app.http.parameters import (
    BINARY_TYPE,
    Db,
    File,
    Key,
    ModelId,
    ModelIdOrName,
    OptionalWait,
    Paging,
    Room,
    locate,
    unfinished,
)
from app.models import analyses, bursts, predictions, service
from app.models.schemas import (
    ModelReply,
    NewModel,
    PredictionOptions,
    PredictionRequest,
    Predictions,
    Residuals,
    Sensitivity,
    Validation,
)
from app.schemas import QueryPoint
from app.storage.paging import Page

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


class _Npy(Response):
    media_type = "application/octet-stream"


@router.post(
    "/models", status_code=201, responses=unfinished(ModelReply), summary="3. Train a model"
)
async def create_model(
    database: Db,
    room: Room,
    key: Key,
    body: NewModel,
    response: Response,
    wait: OptionalWait = None,
) -> ModelReply:
    """The model sees the set's rows as they are now, and never changes."""
    model_id = await run_in_threadpool(service.create, database, body, key)
    return await read_model(database, room, model_id, response, wait or 0)


@router.get(
    "/models/{model_id}/predictions",
    response_model_exclude_none=True,
    summary="4. Predict at a few points",
)
async def predict_from_query(
    request: Request,
    model_id: ModelIdOrName,
    x: _QueryPoints,
    mean_only: bool = False,
    components: bool = False,
) -> Predictions:
    options = PredictionOptions(mean_only=mean_only, components=components)
    # Each dependency would cost this route a twentieth of its rate.
    return await bursts.predict(
        request.app.state.database, model_id, list(map(QueryPoint, x)), options
    )


@router.post(
    "/models/{model_id}/predictions",
    response_model_exclude_none=True,
    summary="5. Predict at many points",
)
async def predict_from_body(
    database: Db, model_id: ModelId, body: PredictionRequest
) -> Predictions:
    return await bursts.predict(database, model_id, body.x, body)


@router.post(
    "/models/{model_id}/predictions.npy",
    response_class=_Npy,
    openapi_extra={"requestBody": {"required": True, "content": BINARY_TYPE}},
    summary="Predict at a NumPy array of points",
)
def predict_from_array(
    database: Db, model_id: ModelId, content: File, mean_only: bool = False
) -> Response:
    """The body is a matrix with a row for each point. The reply is a record array with the fields
    `mean`, `sd`, `lower` and `upper`, which have a column for each output, and `extrapolation`.
    """
    return _Npy(predictions.predict_array(database, model_id, content, mean_only))


@router.get("/models")
def list_models(database: Db, window: Paging) -> Page[ModelReply]:
    return service.list_all(database, window)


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


@router.get("/models/{model_id}/residuals", summary="Leave-one-out residuals and outliers")
def read_residuals(database: Db, model_id: ModelId, output: _Output = None) -> Residuals:
    return analyses.residuals(database, model_id, output)


@router.get("/models/{model_id}/sensitivity", summary="Sobol sensitivity indices")
def read_sensitivity(database: Db, model_id: ModelId, output: _Output = None) -> Sensitivity:
    """Inputs follow their distributions, or are uniform on their own scale."""
    return analyses.sensitivity(database, model_id, output)


@router.get("/models/{model_id}/scores", summary="Score a model against a sample set")
def score_model(database: Db, model_id: ModelId, sample_set_id: _TestSet) -> Validation:
    return analyses.validate(database, model_id, sample_set_id)


@router.post("/models/{model_id}/cancel", summary="Stop training a model")
def cancel_model(database: Db, model_id: ModelId) -> ModelReply:
    return service.cancel(database, model_id)


@router.delete("/models/{model_id}", status_code=204)
def delete_model(database: Db, model_id: ModelId) -> None:
    service.delete(database, model_id)
