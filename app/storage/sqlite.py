"""The SQLite library that Limen uses, and its connections.

Python's own is whichever the system has, often years old, so Limen brings a current one wherever
one is built. Take `sqlite3` from here: two libraries that open one file in one process release
each other's locks.
"""

import logging
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite

from limen_app.errors import SetupError

if TYPE_CHECKING:
    import sqlite3 as sqlite3
else:
    try:
        import pysqlite3 as sqlite3
    except ModuleNotFoundError:
        import sqlite3

logger = logging.getLogger(__name__)

DRIVER = "sqlite+limen"
_BUSY_SECONDS = 60
_HAS_RETURNING = (3, 35)
# Before this, a write that races a checkpoint can be lost: sqlite.org/wal.html#walresetbug
_HAS_WAL_RESET_FIX = (3, 51, 3)


class Dialect(SQLiteDialect_pysqlite):
    """Lets a URL name this library, since a URL is all that the job engine's migration takes."""

    supports_statement_cache = True

    @classmethod
    def import_dbapi(cls) -> Any:
        return sqlite3


registry.register(DRIVER.replace("+", "."), __name__, Dialect.__name__)


def check_version() -> None:
    found = f"This Python has SQLite {sqlite3.sqlite_version}"
    advice = "Use PostgreSQL, or a Python with SQLite 3.51.3 or later, such as conda-forge's."
    if sqlite3.sqlite_version_info < _HAS_RETURNING:
        raise SetupError(f"{found}, which is too old for Limen. {advice}")
    if sqlite3.sqlite_version_info < _HAS_WAL_RESET_FIX:
        logger.warning("%s, in which a rare race can lose a write. %s", found, advice)


def engine(url: URL, begin: str, connections: int) -> Engine:
    """`begin` is the statement that starts each transaction."""
    created = create_engine(
        url,
        pool_size=connections,
        max_overflow=0,
        pool_timeout=_BUSY_SECONDS,
        hide_parameters=True,
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
    )

    @event.listens_for(created, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")

    event.listen(created, "begin", lambda connection: connection.exec_driver_sql(begin))
    return created
