"""What `limen serve` and `limen worker` run."""

import os
import signal
import socket
import sys
from contextlib import closing, suppress

from app import logs
from app.access import service as access
from app.cli.supervisor import supervising
from app.errors import SetupError
from app.storage.startup import open_database
from limen import discovery


def serve(host: str, port: int, database_url: str, workers: int) -> None:
    _prepare()
    with (
        suppress(KeyboardInterrupt),
        closing(_bind(host, port)) as listener,
        open_database(database_url) as database,
    ):
        access.set_up_owner(database, os.environ.get("LIMEN_TOKEN"), discovery.token_file())
        with supervising(database, workers):
            # Imported only now, so that the workers start up meanwhile.
            from app.cli.server import run_server

            url = _url(host, listener.getsockname()[1])
            greeting = (
                f"Limen is at {url}, with its data in {database.url}\n"
                f"Sign in and try it: {url}{access.create_link(database).path}"
            )
            with discovery.recording(url):
                run_server(database, listener, greeting)


def work(database_url: str) -> None:
    _prepare()
    with (
        suppress(KeyboardInterrupt),
        open_database(database_url) as database,
        supervising(database, 1),
    ):
        signal.pause()


def _prepare() -> None:
    logs.configure()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _bind(host: str, port: int) -> socket.socket:
    try:
        listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener.bind((host, port))
    except OSError as error:
        raise SetupError(f"Cannot listen on {host} port {port}: {error.strerror}.") from error
    return listener


def _url(host: str, port: int) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
