"""What `limen serve` and `limen worker` run."""

import os
import signal
import ssl
import sys
from contextlib import closing, suppress

from limen import discovery
from limen_app import logs
from limen_app.access import service as access
from limen_app.cli.listener import bind, url_of
from limen_app.cli.supervisor import supervising
from limen_app.storage import postgresql
from limen_app.storage.database import Database
from limen_app.storage.startup import open_database


def serve(
    host: str, port: int, database_url: str, workers: int, tls: ssl.SSLContext | None
) -> None:
    _prepare()
    with (
        suppress(KeyboardInterrupt),
        closing(bind(host, port)) as listener,
        open_database(database_url) as database,
    ):
        _check_connections(database, apis=1, workers=workers)
        owner = access.set_up_owner(database, os.environ.get("LIMEN_TOKEN"), discovery.token_file())
        key = access.set_up_key(database, discovery.key_file())
        with supervising(database, workers):
            # Imported only now, so that the workers start up meanwhile.
            from limen_app.cli.server import run_server

            url = url_of(host, listener, secure=tls is not None)
            greeting = f"Limen is at {url}, with its data in {database.shown}\n"
            # Whoever reads a link can become the owner, so it goes into no log.
            if sys.stdout.isatty():
                greeting += f"Sign in and try it: {url}{access.create_link(database, owner).path}"
            else:
                greeting += "To sign in and try it, run: limen link"
            with discovery.recording(url):
                run_server(database, listener, tls, greeting, key, url)


def work(database_url: str) -> None:
    _prepare()
    with suppress(KeyboardInterrupt), open_database(database_url) as database:
        _check_connections(database, apis=0, workers=1)
        with supervising(database, 1):
            signal.pause()


def _check_connections(database: Database, apis: int, workers: int) -> None:
    if not database.file:
        with database.reader.connect() as connection:
            postgresql.check_connections(connection, apis, workers)


def _prepare() -> None:
    logs.configure()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
