"""Workers' heartbeats, on the database's clock."""

import os
import socket

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from limen_app.jobs.tables import Worker
from limen_app.storage.schema import Document, Now, now

HEARTBEAT_SECONDS = 2
SILENCE_SECONDS = 12


def beat(session: Session, worker_id: str, totals: Document) -> None:
    host, pid = socket.gethostname(), os.getpid()
    session.merge(Worker(id=worker_id, host=host, pid=pid, seen_at=now(session), totals=totals))


def live_workers(session: Session) -> list[Worker]:
    return list(session.scalars(select(Worker).where(Worker.seen_at > Now() - SILENCE_SECONDS)))


def registered_ids(session: Session) -> set[str]:
    return set(session.scalars(select(Worker.id)))


def retire(session: Session, worker_id: str) -> None:
    """Declares a worker gone, so that its jobs go to others."""
    session.execute(delete(Worker).where(Worker.id == worker_id))


def retire_silent(session: Session) -> None:
    session.execute(delete(Worker).where(Worker.seen_at <= Now() - SILENCE_SECONDS))
