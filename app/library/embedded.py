"""The service inside the caller's process: its routes with no socket, its jobs with no worker."""

import asyncio
import re
import threading
from functools import cache

import httpx
from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from limen_app.access.tables import Token
from limen_app.api import assemble
from limen_app.http.waiting import WaitingRoom
from limen_app.jobs import inline
from limen_app.library.threads import one_thread
from limen_app.offload.inline import InlinePool
from limen_app.storage.database import Database
from limen_app.studies import asks
from limen_app.worker import handlers

# All databases share one application, and Matplotlib draws on one thread at a time.
_turn = threading.RLock()


class Embedded(httpx.BaseTransport):
    """Answers a client's requests from `database`, as its owner."""

    def __init__(self, database: Database) -> None:
        self._database, self._pool = database, InlinePool(database)
        self._handlers = handlers(inline.run_here)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        with _turn, one_thread():
            response: httpx.Response = inline.off_the_loop(asyncio.run, self._respond(request))
            # On this thread, Ctrl-C stops the work. The client's next poll finds it done.
            if response.status_code == httpx.codes.ACCEPTED:
                self._work(response.headers.get("Location", ""))
        return response

    def _work(self, location: str) -> None:
        try:
            inline.drain(self._database, self._handlers)
        except KeyboardInterrupt:
            # Its points would later be handed to nobody, and stay running.
            if ask := re.fullmatch(r"/v1/asks/(\w+)", location):
                asks.cancel(self._database, ask[1])
            raise

    async def _respond(self, request: httpx.Request) -> httpx.Response:
        response = await httpx.ASGITransport(self._as_owner).handle_async_request(request)
        content = await response.aread()
        return httpx.Response(response.status_code, headers=response.headers, content=content)

    async def _as_owner(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = _application()
        app.state.database, app.state.pool = self._database, self._pool
        await app({**scope, "auth": Token(name="local", role="owner")}, receive, send)


@cache
def _application() -> FastAPI:
    app = assemble()
    # With no worker to wait for, unfinished work is answered with 202 at once.
    app.state.waiting_room = room = WaitingRoom()
    room.close()
    return app
