"""Runs the HTTP application on uvicorn."""

import gc
import socket
import ssl

import uvicorn
from threadpoolctl import threadpool_limits

from limen_app.access.identity import Prover
from limen_app.api import create_app
from limen_app.storage.database import Database
from limen_core.fast import keep_freed_memory


def run_server(
    database: Database,
    listener: socket.socket,
    tls: ssl.SSLContext | None,
    greeting: str,
    key: str,
    url: str,
) -> None:
    keep_freed_memory()
    app = create_app(database)
    app.add_middleware(Prover, key=key, url=url)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            print(greeting, flush=True)
            gc.freeze()  # so that a collection does not walk the libraries' objects

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.waiting_room.close()
            await super().shutdown(sockets)

    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    config.load()
    config.ssl = tls
    with threadpool_limits(1):
        Server(config).run([listener])
