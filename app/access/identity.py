"""The service's side of `limen.identity`."""

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from limen import identity


class Prover:
    """Answers a client's challenge, with no token and no database, and passes on the rest."""

    def __init__(self, app: ASGIApp, key: str, url: str) -> None:
        self._app, self._key, self._url = app, key, url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        responder = self._app
        if scope.get("path") == identity.PATH:
            challenge = Headers(scope=scope).get(identity.CHALLENGE, "")
            proof = identity.answer(self._key, challenge, self._url)
            responder = Response(status_code=204, headers={**proof, "Cache-Control": "no-store"})
        await responder(scope, receive, send)
