"""The UM-Bridge protocol, version 1.0, which has its own paths and its own error shape."""

from collections.abc import Callable
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from app import sizes
from app.errors import InvalidError, RefusalError, TooLargeError
from app.http import routing
from app.http.parameters import Db, File
from app.storage.database import Database
from app.umbridge import service

router = routing.router("UM-Bridge")

_SUPPORT = {"Evaluate": True, "Gradient": False, "ApplyJacobian": False, "ApplyHessian": False}


def _support(database: Database, call: service.Call) -> dict[str, bool]:
    service.input_sizes(database, call)  # refuses an unknown model
    return _SUPPORT


_OPERATIONS: dict[str, tuple[str, Callable[[Database, service.Call], Any]]] = {
    "ModelInfo": ("support", _support),
    "InputSizes": ("inputSizes", service.input_sizes),
    "OutputSizes": ("outputSizes", service.output_sizes),
    "Evaluate": ("output", service.evaluate),
}


@router.get("/Info", summary="List the models")
def umbridge_info(database: Db) -> dict[str, Any]:
    return {"protocolVersion": 1.0, "models": service.names(database)}


@router.post(
    "/{operation}",
    summary="ModelInfo, InputSizes, OutputSizes or Evaluate",
    responses={400: {"description": "The protocol's error.", "model": dict[str, dict[str, str]]}},
)
def umbridge_call(database: Db, operation: str, content: File) -> Response:
    if operation not in _OPERATIONS:
        return _error("UnsupportedFeature", f"These models offer only {', '.join(_OPERATIONS)}.")
    field, answer = _OPERATIONS[operation]
    try:
        sizes.check_json(content)
        return JSONResponse({field: answer(database, service.Call.model_validate_json(content))})
    except ValidationError as error:
        fault = error.errors()[0]
        return _error("InvalidInput", f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.")
    except (InvalidError, TooLargeError) as error:
        return _error("InvalidInput", str(error))
    except RefusalError as error:
        return _error("ModelNotFound", str(error))


def _error(kind: str, message: str) -> Response:
    return JSONResponse({"error": {"type": kind, "message": message}}, 400)
