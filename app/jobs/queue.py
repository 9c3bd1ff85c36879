"""Puts jobs on DBOS queues. A job is a kind and the id of its subject."""

import logging
import secrets
import time
from enum import StrEnum
from functools import lru_cache

from dbos import (
    DBOS,
    DBOSClient,
    DBOSConfig,
    DBOSPortableJSONSerializer,
    EnqueueOptions,
    WorkflowStatus,
)
from sqlalchemy import text
from sqlalchemy.orm import Session

from limen_app.storage import signals
from limen_app.storage.database import Database

APPLICATION = "limen"
# DBOS runs a job only under the version that queued it, and its default changes with the code.
APPLICATION_VERSION = "1"
_POLL_SECONDS = 1.0  # signals wake a queue at once, so this only covers a lost one
_DATABASES = 4  # remembered. A service has one, and the library one for each study.
_STATES = {"ENQUEUED": "queued", "PENDING": "running"}
_MIGRATION_LOCK = int.from_bytes(b"jobs")
# DBOS keeps its tables in a schema of its own, unless the role may not have one.
_SCHEMA = text("""
    SELECT CASE
        WHEN to_regclass('dbos_migrations') IS NULL AND coalesce(
            has_schema_privilege(to_regnamespace('dbos'), 'USAGE'),
            has_database_privilege(current_database(), 'CREATE')
        ) THEN 'dbos'
        ELSE current_schema()
    END
""")


class JobKind(StrEnum):
    """Each kind has its own queue, so that a long training never holds up an ask."""

    TRAIN_MODEL = "train_model"
    ADVANCE_STUDY = "advance_study"
    ADVANCE_LARGE_STUDY = "advance_large_study"


def migrate_engine(database: Database) -> None:
    if database.file:
        DBOS.migrate(database.address)
        return
    # DBOS first looks into the database `postgres`, and would warn a role that may not.
    logging.getLogger("dbos").setLevel(logging.ERROR)
    schema = _schema(database)
    # Its own lock belongs to a session, so it fails behind a pooler. Each try at this one is a
    # short transaction, because DBOS builds indexes concurrently, which waits for older ones.
    while True:
        with database.writer.begin() as connection:
            if connection.scalar(text(f"SELECT pg_try_advisory_xact_lock({_MIGRATION_LOCK})")):
                DBOS.migrate(database.address, schema=schema)
                return
        time.sleep(0.1)


def connection_settings(database: Database) -> DBOSConfig:
    """How a worker's DBOS reaches the database. On PostgreSQL it shares the worker's pool."""
    if database.file:
        return {"system_database_url": database.address, "sys_db_pool_size": 4}
    return {
        "system_database_engine": database.writer,
        "dbos_system_schema": _schema(database),
        # Limen has its own signals, and this would hold one more connection.
        "use_listen_notify": False,
    }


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
    counts = {(kind.value, state): 0 for kind in JobKind for state in _STATES.values()}
    for job in _unfinished(database):
        counts[job.name, _STATES[job.status]] += 1
    return counts


def unfinished(database: Database) -> list[tuple[JobKind, str]]:
    """Each job's kind and id, oldest first."""
    return [(JobKind(job.name), job.workflow_id) for job in _unfinished(database)]


def forget(database: Database, job_id: str) -> None:
    _client(database).delete_workflow(job_id)


def _unfinished(database: Database) -> list[WorkflowStatus]:
    return _client(database).list_workflows(
        status=list(_STATES), load_input=False, load_output=False
    )


@lru_cache(_DATABASES)
def _schema(database: Database) -> str:
    if database.file:
        return "dbos"
    with database.read() as session:
        return str(session.scalar(_SCHEMA))


@lru_cache(_DATABASES)
def _client(database: Database) -> DBOSClient:
    return DBOSClient(
        system_database_engine=database.writer,
        dbos_system_schema=_schema(database),
        serializer=DBOSPortableJSONSerializer(),
        application_name=APPLICATION,
        retry_connection_errors=False,
        lazy=True,
    )
