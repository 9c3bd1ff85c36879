"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
from contextlib import AbstractContextManager
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url
from sqlalchemy.orm import Session, sessionmaker

from app.errors import SetupError

# The database is unreachable, busy or full. The same work may succeed later.
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)

_BUSY_SECONDS = 60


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
        return url.set(drivername="postgresql+psycopg")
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
    return create_engine(
        url,
        pool_size=8,
        max_overflow=0,
        pool_pre_ping=True,
        hide_parameters=True,
        # A host that vanishes in mid-transaction must not keep its study locked.
        connect_args={
            "connect_timeout": 5,
            "options": f"{url.query.get('options', '')} -c idle_in_transaction_session_timeout=60s",
        },
    )
