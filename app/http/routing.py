"""Routers whose bodies are bounded, and are JSON unless they say that they are a table."""

import traceback
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException

from limen_app.errors import RefusalError
from limen_app.http import problems
from limen_app.http.bodies import BoundedRequest


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_bounded(request: Request) -> Response:
            # curl labels every body a form. No cookie signs anyone in, so reading it is safe.
            if self.body_field:
                MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            bounded = BoundedRequest(request.scope, request.receive)
            try:
                return await handle(bounded)
            except (RefusalError, RequestValidationError, HTTPException) as error:
                _free_frames(error)
                return problems.respond_to(request, error)
            finally:
                bounded.free()

        return handle_bounded


def _free_frames(error: BaseException | None) -> None:
    """An error and its frames refer to each other, which would keep the body until a collection."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=_Route, responses=problems.RESPONSES)
