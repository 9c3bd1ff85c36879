"""How the service itself is doing."""

from typing import Literal

from pydantic import Field

from app.jobs import presence
from app.jobs.tables import Worker
from app.schemas import Reply
from app.storage.database import Database
from limen.version import __version__


class Health(Reply):
    status: Literal["ok"] = "ok"
    version: str = __version__
    worker: bool = Field(description="Whether a worker is there to train models and answer asks.")
    workers: int


def workers(database: Database) -> list[Worker]:
    with database.read() as session:
        return presence.live_workers(session)


def health(database: Database) -> Health:
    count = len(workers(database))
    return Health(worker=count > 0, workers=count)
