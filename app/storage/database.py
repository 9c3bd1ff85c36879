"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.orm import Session, sessionmaker
from tenacity import Retrying, retry_if_exception_type, wait_random

from app.errors import SetupError

# The database is unreachable, busy or full. The same work may succeed later.
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)

_BUSY_SECONDS = 60
# In the URL, so that the job engine's connections get them too. By default, libpq would take
# hours to notice a server that has vanished.
_CONNECTION_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
    "target_session_attrs": "read-write",
}
# A commit is on disk whatever the server's default, and a host that vanishes in mid-transaction
# does not keep its study locked.
_SESSION_OPTIONS = "-c synchronous_commit=on -c idle_in_transaction_session_timeout=60s"
# That time-out, and a server that has become a standby. psycopg calls both internal errors.
_PASSING_STATES = ("25P03", "25006")


def through_outages(work: Callable[..., object], *arguments: object) -> None:
    """Tries until the database is back."""
    Retrying(retry=retry_if_exception_type(OUTAGES), wait=wait_random(0.5, 2))(work, *arguments)


class Database:
    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.file = Path(str(self.url.database)) if self.url.drivername == "sqlite" else None
        if self.file:
            self.reader = _sqlite_engine(self.url, "BEGIN", connections=16)
            # One writing connection makes this process's writers queue, in place of retrying.
            self.writer = _sqlite_engine(self.url, "BEGIN IMMEDIATE", connections=1)
        else:
            self.writer = _postgresql_engine(self.url)
            self.reader = self.writer.execution_options(isolation_level="REPEATABLE READ")
        self._reads = sessionmaker(self.reader, expire_on_commit=False)
        self._writes = sessionmaker(self.writer, expire_on_commit=False)

    @property
    def address(self) -> str:
        """The URL with its password, for other processes."""
        return self.url.render_as_string(hide_password=False)

    @property
    def shown(self) -> str:
        """The URL with no password, wherever it was written."""
        return str(self.url.set(query={}))

    def read(self) -> AbstractContextManager[Session]:
        """One consistent snapshot, which never blocks a writer."""
        return self._reads.begin()

    def write(self) -> AbstractContextManager[Session]:
        """A transaction that is on disk when the block ends."""
        return self._writes.begin()

    def close(self) -> None:
        self.reader.dispose()
        self.writer.dispose()


def _parse(text: str) -> URL:
    expected = "The database must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError) as error:
        raise SetupError(expected) from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg", query={**_CONNECTION_OPTIONS, **url.query})
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise SetupError(expected)
    return URL.create("sqlite", database=str(Path(str(url.database)).expanduser().resolve()))


def _sqlite_engine(url: URL, begin: str, connections: int) -> Engine:
    engine = create_engine(
        url,
        pool_size=connections,
        max_overflow=0,
        pool_timeout=_BUSY_SECONDS,
        hide_parameters=True,
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")

    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def _postgresql_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        pool_size=8,
        max_overflow=0,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={"options": f"{_SESSION_OPTIONS} {url.query.get('options', '')}"},
    )

    @event.listens_for(engine, "handle_error")
    def as_outage(context: ExceptionContext) -> Exception | None:
        if getattr(context.original_exception, "sqlstate", None) not in _PASSING_STATES:
            return None
        context.is_disconnect = True
        return exc.OperationalError(None, None, context.original_exception)

    return engine
