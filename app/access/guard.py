"""Refuses a request without a valid token, before its body is read."""

from base64 import b64decode
from contextlib import suppress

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
# A browser would repeat Basic credentials unasked, so they open only routes that change nothing.
_BASIC_FOLDER = "/umbridge/"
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
                await self._check(_secret(request.headers.get("authorization"), path))
            except (UnauthorisedError, *OUTAGES) as error:
                responder = respond_to(request, error)
        await responder(scope, receive, send)

    async def _check(self, secret: str | None) -> None:
        if not secret:
            raise UnauthorisedError(
                "Send the header Authorization: Bearer TOKEN. `limen token` prints the token."
            )
        if secret not in self._accepted:
            if not await run_in_threadpool(service.is_valid, self._database, secret):
                raise UnauthorisedError("The token is wrong or has expired.")
            self._accepted[secret] = True


def _secret(header: str | None, path: str) -> str | None:
    scheme, credentials = get_authorization_scheme_param(header)
    if scheme.lower() == "basic" and path.startswith(_BASIC_FOLDER):
        with suppress(ValueError):
            user, _, password = b64decode(credentials).decode().partition(":")
            return password or user
    return credentials if scheme.lower() == "bearer" else None
