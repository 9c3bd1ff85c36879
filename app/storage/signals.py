"""Wake-ups between processes, sent when a transaction commits.

They only save time: whoever waits for one also polls, slowly. PostgreSQL has NOTIFY. On SQLite,
and behind a pooler, which cannot LISTEN, a topic is a row, and the newest rows are read often.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from limen_app.storage.database import Database
from limen_app.storage.postgresql import behind_pooler, is_pooled
from limen_app.storage.schema import Table
from limen_app.storage.sqlite import sqlite3

logger = logging.getLogger(__name__)

_CHANNEL = "limen"
_KEPT = 1000
# Seconds between reads, just after a signal and when idle. Between those they are a share of the
# time since the last signal, which is then the most that they add to a wait.
_FILE_POLLS, _POOLER_POLLS = (0.001, 0.025), (0.01, 0.1)
_SHARE = 1 / 16


class Signal(Table):
    __tablename__ = "signals"

    number: Mapped[int] = mapped_column(primary_key=True)
    topic: Mapped[str]


def send(session: Session, topic: str) -> None:
    connection = session.connection()
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_notify(_CHANNEL, topic)))
        if not behind_pooler(connection):
            return
    number = connection.execute(
        insert(Signal).returning(Signal.number), {"topic": topic}
    ).scalar_one()
    if number % _KEPT == 0:
        connection.execute(delete(Signal).where(Signal.number < number - _KEPT))


@contextmanager
def listening(database: Database, receive: Callable[[str], object]) -> Iterator[None]:
    """Calls `receive` with each topic, from another thread."""
    stop = threading.Event()

    def listen() -> None:
        while not stop.is_set():
            try:
                for topic in _topics(database, stop):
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


def _topics(database: Database, stop: threading.Event) -> Iterator[str]:
    if database.file:
        with closing(sqlite3.connect(database.file)) as file:
            yield from _polled(file, stop, *_FILE_POLLS)
        return
    _, parameters = database.writer.dialect.create_connect_args(database.url)
    with psycopg.connect(**parameters, autocommit=True, prepare_threshold=None) as server:
        yield from (
            _polled(server, stop, *_POOLER_POLLS) if is_pooled(server) else _notified(server, stop)
        )


def _polled(
    connection: sqlite3.Connection | psycopg.Connection[Any],
    stop: threading.Event,
    busy: float,
    idle: float,
) -> Iterator[str]:
    ((last,),) = connection.execute("SELECT coalesce(max(number), 0) FROM signals").fetchall()
    heard_at = time.monotonic()
    while not stop.is_set():
        time.sleep(min(max(busy, _SHARE * (time.monotonic() - heard_at)), idle))
        # The two drivers mark a parameter differently.
        query = f"SELECT number, topic FROM signals WHERE number > {last:d} ORDER BY number"
        for number, topic in connection.execute(query).fetchall():
            last, heard_at = number, time.monotonic()
            yield topic


def _notified(connection: psycopg.Connection[Any], stop: threading.Event) -> Iterator[str]:
    connection.execute(f"LISTEN {_CHANNEL}")
    while not stop.is_set():
        yield from (notice.payload for notice in connection.notifies(timeout=0.25))
