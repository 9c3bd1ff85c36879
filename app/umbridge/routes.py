"""The UM-Bridge protocol, version 1.0, which has its own paths and its own error shape."""

from collections.abc import Callable
from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from limen_app import documents
from limen_app.errors import ConflictError, InvalidError, NotFoundError, TooLargeError
from limen_app.http import routing
from limen_app.http.bodies import documented
from limen_app.http.parameters import Db
from limen_app.models import bursts
from limen_app.storage.database import Database
from limen_app.umbridge import service

router = routing.router("UM-Bridge")

PREFIX = "/umbridge"
_SUPPORT = {"Evaluate": True, "Gradient": False, "ApplyJacobian": False, "ApplyHessian": False}


def _support(database: Database, call: service.Call) -> dict[str, bool]:
    service.input_sizes(database, call)  # refuses an unknown model
    return _SUPPORT


_DESCRIPTIONS: dict[str, tuple[str, Callable[[Database, service.Call], Any]]] = {
    "ModelInfo": ("support", _support),
    "InputSizes": ("inputSizes", service.input_sizes),
    "OutputSizes": ("outputSizes", service.output_sizes),
}
_OFFERED = [*_DESCRIPTIONS, "Evaluate"]
# The C++ client takes only a scheme, a host and a port, so it asks at the root.
ALIASES = {f"/{name}": f"{PREFIX}/{name}" for name in ("Info", *_DESCRIPTIONS, *_SUPPORT)}
_EXAMPLE = {"name": "MODEL_ID", "input": [[3, 3]]}


@router.get("/Info", summary="List the models")
def umbridge_info(database: Db) -> dict[str, Any]:
    return {"protocolVersion": 1.0, "models": service.names(database)}


@router.post(
    "/{operation}",
    summary="ModelInfo, InputSizes, OutputSizes or Evaluate",
    responses={400: {"description": "The protocol's error.", "model": dict[str, dict[str, str]]}},
    openapi_extra=documented({documents.JSON: {"schema": {"type": "object"}, "example": _EXAMPLE}}),
)
async def umbridge_call(database: Db, operation: str, request: Request) -> Response:
    if operation not in _OFFERED:
        return _error("UnsupportedFeature", f"These models offer only {', '.join(_OFFERED)}.")
    try:
        call = service.Call.model_validate(await request.json())
        if operation in _DESCRIPTIONS:
            field, describe = _DESCRIPTIONS[operation]
            return JSONResponse({field: await run_in_threadpool(describe, database, call)})
        model_id, point = await run_in_threadpool(service.point_of, database, call)
        pool = request.app.state.pool
        reply = await bursts.predict(database, pool, model_id, [point], call.options)
        return JSONResponse({"output": service.vectors(call, documents.parse(reply))})
    except ValidationError as error:
        return _error("InvalidInput", documents.describe(error.errors()))
    except (InvalidError, TooLargeError) as error:
        return _error("InvalidInput", str(error))
    except (NotFoundError, ConflictError) as error:
        return _error("ModelNotFound", str(error))


def _error(kind: str, message: str) -> Response:
    return JSONResponse({"error": {"type": kind, "message": message}}, 400)
