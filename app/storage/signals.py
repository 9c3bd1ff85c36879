"""Wake-ups between processes, sent when a transaction commits.

They only save time: whoever waits for one also polls, slowly. PostgreSQL has NOTIFY. On SQLite a
topic is a row, and reading the newest rows is cheap enough to do often.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.storage.database import Database
from app.storage.schema import Table

logger = logging.getLogger(__name__)

_CHANNEL = "limen"
_KEPT = 1000
_BUSY_POLL, _IDLE_POLL, _IDLE_AFTER = 0.001, 0.025, 2.0


class Signal(Table):
    __tablename__ = "signals"

    number: Mapped[int] = mapped_column(primary_key=True)
    topic: Mapped[str]


def send(session: Session, topic: str) -> None:
    connection = session.connection()
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_notify(_CHANNEL, topic)))
        return
    number = connection.execute(insert(Signal), {"topic": topic}).lastrowid
    if number % _KEPT == 0:
        connection.execute(delete(Signal).where(Signal.number < number - _KEPT))


@contextmanager
def listening(database: Database, receive: Callable[[str], object]) -> Iterator[None]:
    """Calls `receive` with each topic, from another thread."""
    stop = threading.Event()

    def listen() -> None:
        while not stop.is_set():
            try:
                topics = (
                    _polled(database.file, stop) if database.file else _notified(database, stop)
                )
                for topic in topics:
                    receive(topic)
            except (sqlite3.Error, psycopg.Error) as error:
                logger.debug("Not listening for signals: %s", error)
                stop.wait(1)

    thread = threading.Thread(target=listen, name="signals", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(timeout=2)


def _polled(file: Path, stop: threading.Event) -> Iterator[str]:
    with closing(sqlite3.connect(file)) as connection:
        (last,) = connection.execute("SELECT coalesce(max(number), 0) FROM signals").fetchone()
        heard_at = time.monotonic()
        while not stop.is_set():
            time.sleep(_BUSY_POLL if time.monotonic() - heard_at < _IDLE_AFTER else _IDLE_POLL)
            query = "SELECT number, topic FROM signals WHERE number > ? ORDER BY number"
            for number, topic in connection.execute(query, (last,)).fetchall():
                last, heard_at = number, time.monotonic()
                yield topic


def _notified(database: Database, stop: threading.Event) -> Iterator[str]:
    _, parameters = database.writer.dialect.create_connect_args(database.url)
    with psycopg.connect(**parameters, autocommit=True) as connection:
        connection.execute(f"LISTEN {_CHANNEL}")
        while not stop.is_set():
            yield from (notice.payload for notice in connection.notifies(timeout=0.25))
