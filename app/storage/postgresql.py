"""Connections to PostgreSQL, and what Limen needs of the server.

No connection keeps state from one transaction to the next, because a pooler such as PgBouncer may
give each transaction another session.
"""

from typing import Any

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, text
from sqlalchemy.engine import ExceptionContext

from limen_app.errors import SetupError

DRIVER = "postgresql+psycopg"
API_POOL, WORKER_POOL = 8, 5
_API_CHILDREN = 5  # each uses one connection
# In the URL, so that the job engine's migration gets them too.
URL_DEFAULTS = {
    # Or a SQL_ASCII database would return bytes for text.
    "client_encoding": "utf8",
    # By default, libpq would take hours to notice a server that has vanished.
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
    "target_session_attrs": "read-write",
}
# A commit is on disk whatever the server's default, and a host that vanishes in mid-transaction
# does not keep its study locked.
_SETTINGS = (
    "SET LOCAL synchronous_commit = on; SET LOCAL idle_in_transaction_session_timeout = '60s'"
)
# That time-out, and a server that has become a standby. psycopg calls both internal errors.
_PASSING_STATES = ("25P03", "25006")

# Each limit on connections, and how many it leaves. The one that asks is among them.
_FREE_CONNECTIONS = text("""
    WITH others AS (
        SELECT * FROM pg_stat_activity
        WHERE datname IS NOT NULL AND usename IS NOT NULL AND pid <> pg_backend_pid()
    )
    SELECT 'max_connections', current_setting('max_connections')::int
        - current_setting('superuser_reserved_connections')::int - (SELECT count(*) FROM others)
    UNION ALL
    SELECT 'the CONNECTION LIMIT of the role',
        rolconnlimit - (SELECT count(*) FROM others WHERE usename = rolname)
    FROM pg_roles WHERE rolname = session_user AND rolconnlimit >= 0 AND NOT rolsuper
    UNION ALL
    SELECT 'the CONNECTION LIMIT of the database',
        datconnlimit - (SELECT count(*) FROM others WHERE datname = current_database())
    FROM pg_database WHERE datname = current_database() AND datconnlimit >= 0
    ORDER BY 2 LIMIT 1
""")


def engine(url: URL, connections: int) -> Engine:
    created = create_engine(
        url, pool_size=connections, max_overflow=0, pool_pre_ping=True, hide_parameters=True
    )
    event.listen(created, "begin", lambda connection: connection.exec_driver_sql(_SETTINGS))

    @event.listens_for(created, "handle_error")
    def as_outage(context: ExceptionContext) -> Exception | None:
        if getattr(context.original_exception, "sqlstate", None) not in _PASSING_STATES:
            return None
        context.is_disconnect = True
        return exc.OperationalError(None, None, context.original_exception)

    return created


# On every engine, since the job engine's migration makes its own.
@event.listens_for(Engine, "do_connect")
def _prepare_nothing(dialect: Any, _: object, __: object, parameters: dict[str, Any]) -> None:
    """A prepared statement belongs to a session."""
    if dialect.driver == "psycopg":
        parameters["prepare_threshold"] = None


def is_pooled(connection: psycopg.Connection[Any]) -> bool:
    """A pooler makes up the process id that it gives a client."""
    found = connection.execute("SELECT pg_backend_pid()").fetchone()
    return found != (connection.info.backend_pid,)


def behind_pooler(connection: Connection) -> bool:
    """`is_pooled`, asked once in a connection's life."""
    if "pooled" not in connection.info:
        driver: Any = connection.connection.driver_connection
        connection.info["pooled"] = is_pooled(driver)
    return bool(connection.info["pooled"])


def check_can_install(connection: Connection) -> None:
    """Before the first table is made."""
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise SetupError(
            f"The database's encoding is {encoding}, which cannot hold every name. "
            "Make one with CREATE DATABASE NAME ENCODING 'UTF8' TEMPLATE template0."
        )
    if not connection.scalar(text("SELECT has_schema_privilege(current_schema(), 'CREATE')")):
        raise SetupError(
            "The database's role may not create tables. "
            "It needs GRANT USAGE, CREATE ON SCHEMA public TO ROLE, or a schema of its own."
        )


def check_connections(connection: Connection, apis: int, workers: int) -> None:
    """Refuses to start processes that would run out of connections once they are busy."""
    if behind_pooler(connection):
        return
    # Each process also listens for signals. Without an API, the supervisor has one of its own.
    per_worker = WORKER_POOL + 1
    needed = max(apis * (API_POOL + _API_CHILDREN + 1), 1) + workers * per_worker
    limit, free = connection.execute(_FREE_CONNECTIONS).one()
    if needed > free:
        raise SetupError(
            f"Limen needs up to {needed} PostgreSQL connections, {per_worker} for each worker, and "
            f"{limit} leaves {max(free, 0)}. Raise it, start fewer workers, or use PgBouncer."
        )
