"""Connections and transactions, alike on SQLite and PostgreSQL."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from sqlalchemy import URL, exc, make_url
from sqlalchemy.orm import Session, sessionmaker
from tenacity import Retrying, retry_if_exception_type, wait_random

from limen_app.errors import SetupError
from limen_app.storage import postgresql, sqlite

# The database is unreachable, busy or full. The same work may succeed later.
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)


def through_outages(work: Callable[..., object], *arguments: object) -> None:
    """Tries until the database is back."""
    Retrying(retry=retry_if_exception_type(OUTAGES), wait=wait_random(0.5, 2))(work, *arguments)


class Database:
    """One process's connections. `pool` is how many it may open to PostgreSQL."""

    def __init__(self, url: str, pool: int = postgresql.API_POOL) -> None:
        self.url = _parse(url)
        self.file = Path(str(self.url.database)) if self.url.drivername == sqlite.DRIVER else None
        if self.file:
            self.reader = sqlite.engine(self.url, "BEGIN", connections=16)
            # One writing connection makes this process's writers queue, in place of retrying.
            self.writer = sqlite.engine(self.url, "BEGIN IMMEDIATE", connections=1)
        else:
            self.writer = postgresql.engine(self.url, pool)
            self.reader = self.writer.execution_options(isolation_level="REPEATABLE READ")
        self.closed = False
        self._reads = sessionmaker(self.reader, expire_on_commit=False)
        self._writes = sessionmaker(self.writer, expire_on_commit=False)

    @property
    def address(self) -> str:
        """The URL with its password, for other processes."""
        return self.url.render_as_string(hide_password=False)

    @property
    def shown(self) -> str:
        """The URL with no password, wherever it was written."""
        return str(self.url.set(drivername=self.url.get_backend_name(), query={}))

    def read(self) -> AbstractContextManager[Session]:
        """One consistent snapshot, which never blocks a writer."""
        return self._reads.begin()

    def write(self) -> AbstractContextManager[Session]:
        """A transaction that is on disk when the block ends."""
        return self._writes.begin()

    def close(self) -> None:
        self.closed = True
        self.reader.dispose()
        self.writer.dispose()


def _parse(text: str) -> URL:
    expected = "The database must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError) as error:
        raise SetupError(expected) from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername=postgresql.DRIVER, query={**postgresql.URL_DEFAULTS, **url.query})
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise SetupError(expected)
    return URL.create(sqlite.DRIVER, database=str(Path(str(url.database)).expanduser().resolve()))
