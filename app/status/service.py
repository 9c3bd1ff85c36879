"""How the service itself is doing."""

from typing import Literal

from pydantic import Field

from app.jobs import presence
from app.schemas import Reply
from app.storage.database import Database
from limen.version import __version__


class Health(Reply):
    status: Literal["ok"] = "ok"
    version: str = __version__
    worker: bool = Field(description="Whether a worker is there to train models and answer asks.")
    workers: int


def health(database: Database) -> Health:
    with database.read() as session:
        workers = len(presence.live_workers(session))
    return Health(worker=workers > 0, workers=workers)
