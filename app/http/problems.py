"""Every error as a problem document (RFC 9457)."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from limen_app import documents
from limen_app.errors import RefusalError
from limen_app.storage.database import OUTAGES

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": text, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, text in {
        "4XX": "Refused, and nothing was stored. `detail` names the cause.",
        "503": "The database is unavailable, or the service is short of room. Try again.",
    }.items()
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(document.model_dump_json(), status, headers, MEDIA_TYPE)


def respond_to(request: Request, error: Exception) -> Response:
    match error:
        case RefusalError():
            return problem(error.status, str(error), _HEADERS.get(error.status))
        case RequestValidationError():
            faults = ({**fault, "loc": fault["loc"][1:]} for fault in error.errors())
            return problem(422, documents.describe(faults))
        case HTTPException(__cause__=RefusalError() as cause):
            return respond_to(request, cause)
        case HTTPException(status_code=404 | 405):
            detail = f"There is no route {request.method} {request.url.path}. See /docs."
            return problem(error.status_code, detail, error.headers)
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, OUTAGES):
        logger.error("The database is unavailable: %s", getattr(error, "orig", error))
        detail = "The database is unavailable or full, so this request may not have been stored."
        return problem(503, detail, {"Retry-After": "2"})
    return problem(500, "Limen failed on this request. The service's log has the cause.")


def install(app: FastAPI) -> None:
    for kind in (RefusalError, RequestValidationError, HTTPException, *OUTAGES, Exception):
        app.add_exception_handler(kind, respond_to)
