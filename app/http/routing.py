"""Routers whose bodies are bounded, and are JSON unless they say that they are a table."""

from collections.abc import Callable, Coroutine
from typing import Any

import pydantic_core
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders

from app import limits, sizes
from app.errors import InvalidError, TooLargeError
from app.http import problems

_TOKENLESS_BYTES = 1024


class _BoundedRequest(Request):
    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            self._check_size(int(self.headers.get("content-length", 0)))
            received = bytearray()
            async for chunk in self.stream():
                received += chunk
                self._check_size(len(received))
            self._body = bytes(received)
        return self._body

    def _check_size(self, size: int) -> None:
        if "auth" not in self.scope and size > _TOKENLESS_BYTES:
            raise TooLargeError(f"With no token, a body may be at most {_TOKENLESS_BYTES:,} bytes.")
        if size > limits.BODY_BYTES:
            raise TooLargeError(f"A request body may be at most {limits.BODY_BYTES // 2**20} MiB.")

    async def json(self) -> Any:
        sizes.check_json(content := await self.body())
        try:
            # NaN and Infinity pass, as lax writers emit them, for the checks to name.
            return pydantic_core.from_json(content.removeprefix(b"\xef\xbb\xbf"))
        except ValueError as error:
            raise InvalidError(
                f"The body is not JSON: {error}. A table needs the header Content-Type: text/csv."
            ) from error


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_bounded(request: Request) -> Response:
            # curl labels every body a form. No cookie signs anyone in, so reading it is safe.
            if self.body_field:
                MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(_BoundedRequest(request.scope, request.receive))

        return handle_bounded


def router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=_Route, responses=problems.RESPONSES)
