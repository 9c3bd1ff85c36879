"""Refuses a request without a valid token, before its body is read."""

from cachetools import TTLCache
from fastapi import Request
from fastapi.security.utils import get_authorization_scheme_param
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from app.access import service
from app.errors import UnauthorisedError
from app.http.problems import respond_to
from app.storage.database import OUTAGES, Database

# Everything else needs a token, so a new route is closed unless it is named here.
_OPEN_PATHS = {"/", "/docs", "/health", "/openapi.json", "/sign-in"}
_OPEN_FOLDERS = ("/assets/",)
_TRUSTED_SECONDS = 1.0


class Guard:
    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app, self._database = app, database
        self._accepted: TTLCache[str, bool] = TTLCache(maxsize=4096, ttl=_TRUSTED_SECONDS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        responder = self._app
        path = scope.get("path", "/").removeprefix(scope.get("root_path", ""))
        if path not in _OPEN_PATHS and not path.startswith(_OPEN_FOLDERS):
            request = Request(scope)
            try:
                await self._check(request.headers.get("authorization"))
            except (UnauthorisedError, *OUTAGES) as error:
                responder = respond_to(request, error)
        await responder(scope, receive, send)

    async def _check(self, header: str | None) -> None:
        scheme, secret = get_authorization_scheme_param(header)
        if scheme.lower() != "bearer" or not secret:
            raise UnauthorisedError(
                "Send the header Authorization: Bearer TOKEN. `limen token` prints the token."
            )
        if secret not in self._accepted:
            if not await run_in_threadpool(service.is_valid, self._database, secret):
                raise UnauthorisedError("The token is wrong or has expired.")
            self._accepted[secret] = True
