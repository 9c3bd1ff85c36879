"""How the service itself is doing."""

from typing import Literal

from pydantic import Field

from limen.version import __version__
from limen_app.jobs import presence
from limen_app.jobs.tables import Worker
from limen_app.schemas import Reply
from limen_app.storage.database import Database


class Health(Reply):
    """The database is ready. Without a worker, results are stored but no job is done."""

    status: Literal["ok", "degraded"]
    reason: str | None = Field(None, description="Why it is degraded.")
    version: str = __version__
    worker: bool = Field(description="Whether a worker is there to train models and answer asks.")
    workers: int


def workers(database: Database) -> list[Worker]:
    with database.read() as session:
        return presence.live_workers(session)


def health(database: Database) -> Health:
    if count := len(workers(database)):
        return Health(status="ok", worker=True, workers=count)
    reason = "No worker is able to take jobs. Start `limen worker`, or read its log."
    return Health(status="degraded", reason=reason, worker=False, workers=0)
