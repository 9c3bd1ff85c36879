"""Other spellings of an address, settled before the guard or a route sees it."""

from collections.abc import Mapping
from urllib.parse import quote

from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class Addresses:
    """Serves each alias as the path that it stands for, and redirects a trailing slash."""

    def __init__(self, app: ASGIApp, aliases: Mapping[str, str]) -> None:
        self._app, self._aliases = app, aliases

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        responder, path = self._app, scope.get("path", "/")
        if path in self._aliases:
            scope = {**scope, "path": self._aliases[path]}
        elif path.endswith("/") and (bare := path.rstrip("/")):
            # Relative, because only the client knows a proxy's host and prefix.
            target = "../" * (len(path) - len(bare)) + quote(bare.rpartition("/")[2])
            query = scope["query_string"].decode("latin-1")
            responder = RedirectResponse(f"{target}?{query}" if query else target)
        await responder(scope, receive, send)
