"""Refuses a request whose token is missing, wrong or too weak, before its body is read."""

from base64 import b64decode
from contextlib import suppress

from fastapi import Request
from fastapi.security.utils import get_authorization_scheme_param
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from limen_app.access import permissions, service
from limen_app.access.tables import Token
from limen_app.errors import RefusalError, UnauthorisedError
from limen_app.http.problems import respond_to
from limen_app.storage.database import OUTAGES, Database

# Everything else needs a token, so a new route is closed unless it is named here.
_OPEN_PATHS = {"/", "/docs", "/health", "/openapi.json", "/sign-in"}
_OPEN_FOLDERS = ("/assets/",)
# A browser would repeat Basic credentials unasked, so they open only routes that change nothing.
_BASIC_FOLDER = "/umbridge/"


class Guard:
    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app, self._database = app, database

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        responder, path = self._app, scope.get("path", "/")
        if path not in _OPEN_PATHS and not path.startswith(_OPEN_FOLDERS):
            secret = _secret(Headers(scope=scope).get("authorization"), path)
            try:
                scope["auth"] = await self._admit(secret, scope["method"], path)
            except (RefusalError, *OUTAGES) as error:
                responder = respond_to(Request(scope), error)
        await responder(scope, receive, send)

    async def _admit(self, secret: str | None, method: str, path: str) -> Token:
        if not secret:
            raise UnauthorisedError(
                "Send the header Authorization: Bearer TOKEN. `limen token` prints the token."
            )
        token = service.recently_accepted(secret)
        token = token or await run_in_threadpool(service.authenticate, self._database, secret)
        if token.role == "read_only":
            permissions.check_reader(method, path)
        elif token.role != "owner":
            check = permissions.check_simulator
            await run_in_threadpool(check, self._database, token, method, path)
        return token


def _secret(header: str | None, path: str) -> str | None:
    scheme, credentials = get_authorization_scheme_param(header)
    if scheme.lower() == "basic" and path.startswith(_BASIC_FOLDER):
        with suppress(ValueError):
            user, _, password = b64decode(credentials).decode().partition(":")
            return password or user
    return credentials if scheme.lower() == "bearer" else None
