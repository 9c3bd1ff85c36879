"""Assembles the HTTP application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from starlette.types import Lifespan

from limen.version import __version__
from limen_app.access import routes as access
from limen_app.access.guard import Guard
from limen_app.explanations import routes as explanations
from limen_app.exports import routes as exports
from limen_app.http import openapi, problems
from limen_app.http.addresses import Addresses
from limen_app.http.waiting import WaitingRoom
from limen_app.models import routes as models
from limen_app.offload.pool import Pool
from limen_app.plots import routes as plots
from limen_app.reports import routes as reports
from limen_app.sample_sets import routes as sample_sets
from limen_app.scenarios import routes as scenarios
from limen_app.status import routes as status
from limen_app.status.metrics import RequestTimer
from limen_app.storage import signals
from limen_app.storage.database import Database
from limen_app.studies import routes as studies
from limen_app.umbridge import routes as umbridge
from limen_app.web import routes as web

_DESCRIPTION = """
Limen learns where a slow simulator crosses a threshold, in as few runs as possible.

**Tutorial.** Open the steps numbered 1 to 10 in order, and press *Execute* in each. They model the
Branin function and look for where it is below 10. This page replaces a placeholder such as
`MODEL_ID` with the id that an earlier step returned. Step 8 tells a made-up result: for a true one,
put in your simulator's output at the point that step 7 returned.
"""


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        return openapi.complete(super().openapi())


def create_app(database: Database) -> FastAPI:
    room, pool = WaitingRoom(), Pool(database)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        with signals.listening(database, lambda topic: loop.call_soon_threadsafe(room.wake, topic)):
            async with pool.running():
                yield

    app = assemble(lifespan)
    app.state.database, app.state.waiting_room, app.state.pool = database, room, pool
    app.add_middleware(Guard, database=database)
    app.add_middleware(RequestTimer)
    app.add_middleware(Addresses, aliases=umbridge.ALIASES)
    app.include_router(umbridge.router, prefix=umbridge.PREFIX)
    app.include_router(status.router)
    app.include_router(access.sign_in_router)
    web.install(app)
    return app


def assemble(lifespan: Lifespan[FastAPI] | None = None) -> FastAPI:
    """The routes under /v1, which the library shares. Nothing guards them yet."""
    app = _Api(
        title="Limen",
        version=__version__,
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        openapi_tags=[{"name": name} for name in ("Sample sets", "Models", "Studies")],
        generate_unique_id_function=lambda route: route.name,
    )
    problems.install(app)
    resources = models, sample_sets, scenarios, studies, explanations, reports, exports, plots
    for routes in (*resources, access):
        app.include_router(routes.router, prefix="/v1")
    return app
