"""Puts jobs on DBOS queues. A job is a kind and the id of its subject."""

import secrets
from enum import StrEnum
from functools import cache

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from sqlalchemy.orm import Session

from app.storage import signals
from app.storage.database import Database

APPLICATION = "limen"
# DBOS runs a job only under the version that queued it, and its default changes with the code.
APPLICATION_VERSION = "1"
_POLL_SECONDS = 1.0  # signals wake a queue at once, so this only covers a lost one


class JobKind(StrEnum):
    """Each kind has its own queue, so that a long training never holds up an ask."""

    TRAIN_MODEL = "train_model"
    ADVANCE_STUDY = "advance_study"


def migrate_engine(database: Database) -> None:
    DBOS.migrate(database.address)


def declare(database: Database, kind: JobKind, concurrency: int) -> None:
    _client(database).register_queue(
        kind.value, worker_concurrency=concurrency, polling_interval_sec=_POLL_SECONDS
    )


def enqueue(database: Database, session: Session, kind: JobKind, subject_id: str) -> str:
    """Returns the job's id. The job exists if and only if the session commits."""
    job_id = f"{subject_id}.{secrets.token_hex(6)}"
    options: EnqueueOptions = {
        "workflow_id": job_id,
        "workflow_name": kind.value,
        "queue_name": kind.value,
        "app_version": APPLICATION_VERSION,
    }
    _client(database).enqueue_in_transaction(session, options, job_id)
    signals.send(session, kind.value)
    return job_id


def subject_of(job_id: str) -> str:
    return job_id.partition(".")[0]


def depths(database: Database) -> dict[tuple[str, str], int]:
    """How many jobs of each kind are queued and running."""
    states = {"ENQUEUED": "queued", "PENDING": "running"}
    counts = {(kind.value, state): 0 for kind in JobKind for state in states.values()}
    for job in _client(database).list_workflows(
        status=list(states), load_input=False, load_output=False
    ):
        counts[job.name, states[job.status]] += 1
    return counts


@cache
def _client(database: Database) -> DBOSClient:
    return DBOSClient(
        system_database_engine=database.writer,
        serializer=DBOSPortableJSONSerializer(),
        application_name=APPLICATION,
        retry_connection_errors=False,
        lazy=True,
    )
