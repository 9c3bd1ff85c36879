"""Routers whose bodies are bounded, and are JSON unless they say that they are a table."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders

from app.http import problems
from app.http.bodies import BoundedRequest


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
            finally:
                await bounded.close()

        return handle_bounded


def router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=_Route, responses=problems.RESPONSES)
