"""How a route hands its work to a child process."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request, Response
from starlette.types import Receive, Scope, Send

from limen_app import documents, limits
from limen_app.offload.pool import Caller, Lane, Pool
from limen_app.offload.spool import Spool

Value = TypeVar("Value")


@dataclass(frozen=True)
class Offloader:
    """The pool, on behalf of one request. `Pool.value` says what becomes of the arguments."""

    pool: Pool
    caller: Caller

    async def value(self, lane: Lane, function: Callable[..., Value], *arguments: Any) -> Value:
        return await self.pool.value(lane, self.caller, function, *arguments)

    async def stream(
        self, lane: Lane, media_type: str, function: Callable[..., Iterator[bytes]], *arguments: Any
    ) -> Response:
        """The reply starts only once it is whole, so a failure is never a truncated success."""
        reply = await self.pool.spool(lane, self.caller, function, *arguments)
        return _SpooledResponse(reply, media_type)

    async def json(self, lane: Lane, function: Callable[..., Any], *arguments: Any) -> Response:
        """For a result of any size, which the child writes as JSON."""
        return await self.stream(lane, documents.JSON, documents.of_call, function, *arguments)

    async def whole(
        self, lane: Lane, media_type: str, function: Callable[..., str | bytes], *arguments: Any
    ) -> Response:
        """For a page or an image."""
        return await self.stream(lane, media_type, documents.in_one_piece, function, *arguments)


class _SpooledResponse(Response):
    def __init__(self, spool: Spool, media_type: str) -> None:
        super().__init__(headers={"Content-Length": str(spool.size)}, media_type=media_type)
        self._spool = spool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._spool) as spool, suppress(TimeoutError):
            start = {"status": self.status_code, "headers": self.raw_headers}
            await send({"type": "http.response.start", **start})
            pieces = spool.pieces()
            while not spool.small and (piece := await asyncio.to_thread(next, pieces, b"")):
                async with asyncio.timeout(limits.SILENT_SECONDS):
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
            await send({"type": "http.response.body", "body": b"".join(pieces)})


def lane_for(points: Spool) -> Lane:
    return Lane.POINTS if points.small else Lane.BULK


async def offloader(request: Request) -> Offloader:
    return Offloader(request.app.state.pool, Caller(request.auth.id, request.is_disconnected))


Offload = Annotated[Offloader, Depends(offloader)]
