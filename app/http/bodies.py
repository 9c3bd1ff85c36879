"""Request bodies, read within their route's limit.

A route that takes rows, points or a file asks for `Content`, and passes it to a child process
unread. Every other body is a few fields, so it is small enough to parse in the API's own process.
"""

import asyncio
from contextlib import aclosing
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from limen_app import documents, limits, sizes
from limen_app.errors import RequestTimeoutError, TooLargeError
from limen_app.offload.spool import SMALL_BYTES, Allowance, Spool

_TOKENLESS_BYTES = 1024
_QUICK_BYTES, _PAUSE_SECONDS = 8192, 0.002
_turn = asyncio.Lock()
_fields = Allowance(limits.WAITING_FIELDS_BYTES, "ordinary bodies")
_tables = Allowance(limits.WAITING_BODY_BYTES, "large bodies")


class BoundedRequest(Request):
    """A request whose body is counted as it arrives. `free` discards it."""

    _spool: Spool | None = None

    async def spool(self, limit: int, allowance: Allowance) -> Spool:
        if self._spool is None:
            limit = limit if "auth" in self.scope else _TOKENLESS_BYTES
            _check_size(int(self.headers.get("content-length", 0)), limit)
            self._spool = Spool(allowance)
            try:
                await self._receive_into(self._spool, limit)
            except (TimeoutError, ClientDisconnect) as error:
                raise RequestTimeoutError(
                    f"The body stopped arriving. It may pause for {limits.SILENT_SECONDS} s."
                ) from error
        return self._spool

    async def _receive_into(self, spool: Spool, limit: int) -> None:
        clock = asyncio.get_running_loop().time
        async with (
            asyncio.timeout(limits.SILENT_SECONDS) as silence,
            aclosing(self.stream()) as chunks,
        ):
            async for chunk in chunks:
                _check_size(size := spool.size + len(chunk), limit)
                if size <= SMALL_BYTES:
                    spool.write(chunk)
                else:
                    await asyncio.to_thread(spool.write, chunk)
                silence.reschedule(clock() + limits.SILENT_SECONDS)

    async def body(self) -> bytes:
        return (await self.spool(limits.FIELDS_BYTES, _fields)).read()

    async def json(self) -> Any:
        if len(content := await self.body()) > _QUICK_BYTES:
            # Each takes milliseconds, so the event loop serves others between them.
            async with _turn:
                await asyncio.sleep(_PAUSE_SECONDS)
        sizes.check_fields(content)
        return documents.parse(content)

    def free(self) -> None:
        if self._spool is not None:
            self._spool.close()


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        amount = f"{limit // 2**20} MiB" if limit >= 2**20 else f"{limit:,} bytes"
        raise TooLargeError(f"The body of this request may be at most {amount}.")


async def content(request: Request) -> Spool:
    assert isinstance(request, BoundedRequest)
    return await request.spool(limits.BODY_BYTES, _tables)


Content = Annotated[Spool, Depends(content)]

OCTETS = "application/octet-stream"
BINARY = {"schema": {"type": "string", "format": "binary"}}


async def _is_labelled_a_file(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith(("text/", OCTETS))


LabelledAFile = Annotated[bool, Depends(_is_labelled_a_file)]


def json_type(schema: type[BaseModel], **details: Any) -> dict[str, Any]:
    return {documents.JSON: {"schema": schema.model_json_schema(), **details}}


def documented(media_types: dict[str, Any], **details: Any) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads its own body."""
    return {"requestBody": {"required": True, "content": media_types, **details}}


def documented_file(**other_types: Any) -> dict[str, Any]:
    """Client generators can send a file as bytes, but not as `text/csv`."""
    return documented(
        {**other_types, OCTETS: {**BINARY, "example": "a,b,f\n8,13,148.51\n7,1,17.29\n"}},
        description="A file is a text table, a workbook or a JSON table. `text/csv` will do too.",
    )
